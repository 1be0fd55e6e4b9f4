#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "client/base_type_lookup.hpp"
#include "client/statement_runner.hpp"
#include "session/machine.hpp"
#include "types/codec/float_parameters.hpp"

namespace pgflume::detail {

/// Keeps the server from rounding a float that an unprepared statement makes a `numeric`. It holds
/// the caller's request back, asks what types the server would choose for such parameters, and
/// then sends those that it takes for `numeric` as their digits.
class numeric_probe {
 public:
  /// The positions in question among a statement's parameters. Mostly there are none.
  static std::vector<std::size_t> floats_of(const query_state& statement,
                                            codecs::which_floats which);
  /// Whether any statement of the request has some. For a pipeline, its first set is the
  /// parameters.
  static bool is_needed(const session::request& wanted);

  /// `runner` starts the request in the end.
  numeric_probe(const session::request& held, statement_runner& runner);

  void start(session::machine& protocol, std::span<const std::string> closing);
  void take_rows(batch_view rows);
  /// When a request is done, starts the next. False if there is none, and its outcome stands.
  bool resume(session::machine& protocol);
  /// Whether the request now running is the caller's own.
  bool has_ended() const noexcept { return stage_ == stage::ended; }

  /// For a pipeline, both of these wait until the probe has ended.
  void add_execution(session::machine& protocol, detail::parameter_list& parameters);
  void end_data(session::machine& protocol);

 private:
  enum class stage { inferring, recovering, looking_up, comparing, ended };

  /// The statement that is being asked about.
  query_state& subject() noexcept;
  void after_subject(session::machine& protocol);
  bool after_inferring(session::machine& protocol);
  void after_looking_up(session::machine& protocol);
  void run_held(session::machine& protocol);

  detail::purpose goal_;
  detail::query_state query_;
  row_formats typed_formats_;
  statement_runner& runner_;
  std::size_t subject_ = 0;
  /// Of several statements, those that were like an earlier one.
  std::vector<bool> is_settled_;
  std::vector<std::size_t> floats_;
  stage stage_ = stage::inferring;
  std::optional<base_type_lookup> inferred_;
  std::shared_ptr<const column_list> inferred_columns_;
  std::vector<detail::parameter_list> waiting_sets_;
  bool has_data_ended_ = false;
};

}  // namespace pgflume::detail
