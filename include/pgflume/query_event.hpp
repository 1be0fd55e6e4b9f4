#pragma once

#include <any>
#include <chrono>
#include <cstdint>
#include <exception>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace pgflume {

/// A statement that is starting. All that it refers to is valid only during the handler's call.
struct query_start_event {
  std::string_view sql;
  /// As text, with nothing for NULL. Empty without the option `shows_parameters`.
  std::span<const std::optional<std::string>> parameters{};
  /// At first the query's own, from `with_context`. What the handler leaves here, such as a span,
  /// comes back in the statement's `query_event`.
  std::any context{};
};

/// A statement that has ended. All that it refers to is valid only during the handler's call.
struct query_event {
  std::string_view sql;
  /// From its start to its end, with the time spent in callbacks.
  std::chrono::nanoseconds elapsed{};
  /// As in its summary. If it failed, those received till then.
  std::uint64_t rows = 0;
  /// What its rows took on the wire, received or loaded.
  std::uint64_t bytes = 0;
  /// Why the statement failed, or null. One in converting its rows, or in a callback, is not here.
  const std::exception* error = nullptr;
  /// As text, with nothing for NULL. Empty without the option `shows_parameters`.
  std::span<const std::optional<std::string>> parameters{};
  /// As the start event left it, or else the query's own.
  std::any context{};
};

/// Called on the thread that runs the query. It must not use the connection. What it throws is
/// dropped, so that a statement that took effect never seems to have failed.
using query_handler = std::function<void(const query_event&)>;
/// The same holds for this one.
using query_start_handler = std::function<void(query_start_event&)>;

}  // namespace pgflume
