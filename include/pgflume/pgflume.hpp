#pragma once

// The blocking API. It needs no header of libpq, OpenSSL or Boost.

#include <pgflume/connection.hpp>
#include <pgflume/error.hpp>
#include <pgflume/version.hpp>
