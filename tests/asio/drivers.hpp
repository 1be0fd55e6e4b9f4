#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include <pgflume/pgflume.hpp>

namespace pgflume::test {

enum class api { blocking, asio };
enum class mode { fetch, rows, for_each, stream };
using typed_row = std::tuple<int, std::optional<std::string>>;

/// A transaction or a savepoint, which is undone when the last copy of this goes.
struct guard {
  std::function<void()> keep;
  std::function<void()> undo;
  std::function<guard()> nest{};
};

/// A cursor, which is closed when the last copy of this goes. It gives the next row, if any.
using row_puller = std::function<std::optional<typed_row>()>;

/// A connection through either API. Each call returns when its operation has ended.
class driver {
 public:
  virtual ~driver() = default;

  virtual summary execute(const query& statement) = 0;
  virtual summary script(const query& statements) = 0;
  virtual summary execute_many(const query& statement, const std::vector<int>& sets) = 0;
  virtual void read(mode way, const query& statement,
                    const std::function<void(row_view)>& on_row) = 0;
  virtual std::vector<typed_row> read_typed(mode way, const query& statement) = 0;
  virtual std::vector<result> fetch_script(const query& statements) = 0;
  virtual std::vector<result> pipeline(const std::vector<query>& statements) = 0;
  virtual summary returning(const query& statement, const std::vector<int>& sets,
                            const std::function<void(const typed_row&)>& on_row) = 0;
  virtual std::optional<int> fetch_optional(const query& statement) = 0;
  virtual std::optional<std::uint64_t> fetch_into(const query& statement, byte_sink& sink) = 0;
  virtual row_puller cursor(const query& statement) = 0;
  /// The work is to run this statement, and returns its value. `on_run` is called before each run.
  virtual std::string transact(const query& statement, const transact_options& options,
                               const std::function<void()>& on_run) = 0;
  virtual void on_query(query_handler handler) = 0;
  virtual std::string text(const query& statement) = 0;
  virtual void on_query_start(query_start_handler handler) = 0;
  virtual void cancel() = 0;
  /// Breaks out of a range at its first row.
  virtual void peek(const query& statement) = 0;
  /// Opens a range and closes it at once.
  virtual summary leave(const query& statement) = 0;
  virtual prepared_statement prepare(const query& statement) = 0;
  virtual guard begin() = 0;
  virtual std::optional<notification> notified(std::chrono::milliseconds limit) = 0;
  virtual void on_notice(notice_handler handler) = 0;
  virtual std::optional<std::string> setting(const std::string& name) = 0;
  virtual connection_state state() = 0;
};

std::unique_ptr<driver> make_driver(api kind, const std::string& conninfo,
                                    const connection_options& options = {});

/// A pool through either API. It must outlive its leases.
class pool_driver {
 public:
  virtual ~pool_driver() = default;

  virtual std::unique_ptr<driver> acquire(std::optional<std::chrono::milliseconds> limit) = 0;
  std::unique_ptr<driver> acquire() { return acquire(std::nullopt); }
  virtual pool_counters counters() = 0;
  /// The work is to run the statement that `next` gives, and returns its value.
  virtual std::string transact(const std::function<query()>& next,
                               const transact_options& options) = 0;
};

std::unique_ptr<pool_driver> make_pool(api kind, const std::string& conninfo,
                                       const pool_options& options);

}  // namespace pgflume::test
