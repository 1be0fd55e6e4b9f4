#pragma once

// The blocking API. It needs no header of libpq, OpenSSL or Boost.

#include <pgflume/connection.hpp>
#include <pgflume/error.hpp>
#include <pgflume/identifier.hpp>
#include <pgflume/output_file.hpp>
#include <pgflume/row_writer.hpp>
#include <pgflume/table.hpp>
#include <pgflume/transaction.hpp>
#include <pgflume/version.hpp>
