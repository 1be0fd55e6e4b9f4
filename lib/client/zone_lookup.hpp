#pragma once

#include <memory>
#include <string_view>

#include <pgflume/connection.hpp>

#include "types/zone_offsets.hpp"

namespace pgflume::client {

/// The offsets of the session's zone, whose name is `zone`, or null where they are not certain. The
/// one statement takes the server 10 to 20 ms, so only a large job should ask.
std::shared_ptr<const types::zone_offsets> look_up_zone(connection& db, std::string_view zone);

}  // namespace pgflume::client
