#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <new>
#include <string>

#include <pgflume/pgflume.hpp>

namespace pgflume::test {

enum class api { blocking, asio };
enum class mode { fetch, for_each, stream };
using row_callback = std::function<void(row_view)>;

/// What a load writes: `(id, 'bolt')` for each id from 1 to `rows`.
struct cargo {
  std::int64_t rows;
  copy_options options{};
  /// Called before the first row, and after each flush.
  std::function<void()> on_flush = [] {};
};

/// Asio itself found no memory. The exception left the loop, and the operation was abandoned.
struct loop_out_of_memory : std::bad_alloc {};

/// A connection through either API. Each call returns when its operations have ended.
class driver {
 public:
  virtual ~driver() = default;

  virtual void read(mode way, const query& statement, const row_callback& on_row) = 0;
  virtual summary load(const std::string& table, const cargo& rows) = 0;
  /// Calls `work` between a begin and a commit.
  virtual void transact(const std::function<void()>& work) = 0;
  virtual prepared_statement prepare(const query& statement) = 0;
  /// Once what was dropped has been cleaned up.
  virtual connection_state state() = 0;

  /// The rows as COPY text.
  std::string lines(const query& statement, mode way = mode::for_each);
};

std::unique_ptr<driver> make_driver(api kind, const std::string& conninfo,
                                    const connection_options& options = {});

}  // namespace pgflume::test
