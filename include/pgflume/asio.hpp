#pragma once

// The asynchronous API, on Boost.Asio 1.81 or later. It includes the blocking one.

#include <utility>  // Boost 1.81 forgets it.

#include <pgflume/asio/async_connection.hpp>
#include <pgflume/asio/async_listener.hpp>
#include <pgflume/asio/async_transact.hpp>
#include <pgflume/asio/connection_pool.hpp>
#include <pgflume/pgflume.hpp>
