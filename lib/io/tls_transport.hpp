#pragma once

#include <libpq-fe.h>

#include <memory>

#include "io/transport.hpp"

namespace pgflume::io {

/// Continues the TLS session that libpq set up. It must be destroyed before the `PGconn`. Throws
/// `connect_error` if libpq's TLS library is not ours.
std::unique_ptr<transport> adopt_tls(PGconn* connection);

}  // namespace pgflume::io
