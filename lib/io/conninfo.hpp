#pragma once

#include <string>

namespace pgflume::io {

/// Throws `connect_error` for a malformed conninfo or URI. libpq's own errors would quote the
/// text around the fault, which may be the password.
void check_conninfo(const std::string& conninfo);

}  // namespace pgflume::io
