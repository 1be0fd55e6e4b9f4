#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "client/statement_runner.hpp"
#include "client/type_lookups.hpp"
#include "session/machine.hpp"
#include "types/codec/parameter_forms.hpp"

namespace pgflume::detail {

/// Gives the floats of an unprepared statement the type that a prepared one would. The server's
/// cast of a float to `numeric` keeps only 15 digits, so this holds the request back, asks which
/// types the server infers, and sends a float as its digits where that is `numeric`.
class float_typing {
 public:
  /// Whether a statement of the request is unprepared and has a float. For `purpose::pipeline`, the
  /// parameters are its first set.
  static bool is_needed(const session::request& wanted) noexcept;

  /// `runner` starts the request in the end.
  float_typing(const session::request& held, statement_runner& runner);

  void start(session::machine& protocol, std::span<const std::string> closing);
  void take_rows(batch_view rows);
  /// When a request is done, starts the next. False if there is none, and its outcome stands.
  bool resume(session::machine& protocol);
  /// Whether the request now running is the caller's own.
  bool has_ended() const noexcept { return stage_ == stage::ended; }

  /// For `purpose::pipeline`, both of these wait until the types are known.
  void add_execution(session::machine& protocol, parameter_list& parameters);
  void end_data(session::machine& protocol);

 private:
  enum class stage { inferring, looking_up, comparing, ended };

  struct parameter {
    std::size_t position = 0;
    /// 0 if the server could not tell.
    oid inferred = 0;
    /// Of the statement, with that type.
    std::shared_ptr<const column_list> columns{};
    codecs::float_form form = codecs::float_form::binary;
  };

  /// The statement that is being asked about.
  query_state& subject() noexcept;
  void describe(session::machine& protocol, std::span<const oid> types, stage next,
                std::span<const std::string> closing = {});
  void infer(session::machine& protocol, std::span<const std::string> closing = {});
  bool after_refusal(session::machine& protocol);
  void go_on(session::machine& protocol);
  void look_up(session::machine& protocol);
  void choose_forms(session::machine& protocol);
  void after_subject(session::machine& protocol);
  void retype(parameter_list& parameters) const;
  void run_held(session::machine& protocol);

  session::held_request held_;
  statement_runner& runner_;
  std::size_t subject_ = 0;
  /// Of several statements, those that were like an earlier one.
  std::vector<bool> is_settled_;
  bool subject_writes_ = false;
  bool lacks_table_ = false;
  std::vector<parameter> floats_;
  /// Those of `floats_` that the server is being asked about: all, or after a refusal one by one.
  std::span<parameter> asked_;
  stage stage_ = stage::inferring;
  /// A refusal's savepoint is being undone.
  bool is_recovering_ = false;
  std::optional<base_type_lookup> bases_;
  std::vector<parameter_list> waiting_sets_;
  bool has_data_ended_ = false;
};

}  // namespace pgflume::detail
