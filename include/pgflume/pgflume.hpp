#pragma once

// The blocking API. It needs no header of libpq, OpenSSL or Boost.

#include <pgflume/blocking_pool.hpp>
#include <pgflume/connection.hpp>
#include <pgflume/copy_writer.hpp>
#include <pgflume/error.hpp>
#include <pgflume/identifier.hpp>
#include <pgflume/listener.hpp>
#include <pgflume/sql_tokens.hpp>
#include <pgflume/sqlstate.hpp>
#include <pgflume/transact.hpp>
#include <pgflume/transaction.hpp>
#include <pgflume/version.hpp>

// A build with -Dtransfer=disabled does not install these. It also gives programs the macro, since
// the headers may be in reach all the same, as they are in a subproject.
#if !defined(PGFLUME_CLIENT_ONLY) && __has_include(<pgflume/load.hpp>)
#include <pgflume/compression.hpp>
#include <pgflume/export.hpp>
#include <pgflume/load.hpp>
#include <pgflume/output_file.hpp>
#include <pgflume/refresh.hpp>
#include <pgflume/row_writer.hpp>
#include <pgflume/scan.hpp>
#include <pgflume/session_dependence.hpp>
#include <pgflume/table.hpp>
#include <pgflume/table_export.hpp>
#endif
