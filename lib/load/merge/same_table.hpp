#pragma once

#include <string>

#include "load/target.hpp"

// SQL can only name a table, and renaming its schema takes no lock on it.
namespace pgflume::transfer {

/// A condition that fails its statement if the name has come to stand for another table. The server
/// works it out once, right after it has looked up the statement's own table.
std::string is_same_table(const target_name& name);

/// Throws `error` if that condition is the cause.
void check_same_table(const server_error& cause, const target_name& name);

}  // namespace pgflume::transfer
