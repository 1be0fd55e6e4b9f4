#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>

#include <pgflume/detail/api.hpp>
#include <pgflume/query.hpp>

namespace pgflume {
class connection;
}

// What a pool does to a session, so that each lease finds it as the hook left it.
namespace pgflume::detail {

class engine;

/// Blocks while it runs the hook, and notes what that leaves. Throws what the hook throws.
PGFLUME_API void run_hook(const std::shared_ptr<engine>& made,
                          const std::function<void(connection&)>& hook);

/// The request for `purpose::reset`, which takes one round trip, and so also shows that the server
/// is there. Nothing if only a new connection can be as the hook left it.
PGFLUME_API std::optional<query> reset_query(engine& driven, std::chrono::milliseconds limit);

}  // namespace pgflume::detail
