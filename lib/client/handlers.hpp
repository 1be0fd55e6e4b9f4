#pragma once

#include <memory>
#include <utility>

#include <pgflume/connection_options.hpp>
#include <pgflume/query_event.hpp>

namespace pgflume::detail {

/// A connection's handlers, each null for none. A caller holds on to the one that it calls, so that
/// a handler may replace itself.
struct handlers {
  std::shared_ptr<const notice_handler> on_notice;
  std::shared_ptr<const query_start_handler> on_query_start;
  std::shared_ptr<const query_handler> on_query;
};

template <class Handler>
std::shared_ptr<const Handler> share_handler(Handler handler) {
  return handler ? std::make_shared<const Handler>(std::move(handler)) : nullptr;
}

}  // namespace pgflume::detail
