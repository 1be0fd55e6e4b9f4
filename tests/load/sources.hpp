#pragma once

#include <functional>
#include <string>
#include <utility>

#include <pgflume/load.hpp>

#include "tools/loading.hpp"

namespace pgflume::test {

/// Gives its text, and calls `at_end` before it says that it has ended.
class text_source final : public byte_source {
 public:
  explicit text_source(std::string text) : text_(std::move(text)) {}

  std::size_t read(std::span<char> room) override {
    if (done_ == text_.size() && at_end) at_end();
    const std::size_t size = text_.copy(room.data(), room.size(), done_);
    done_ += size;
    return size;
  }

  std::function<void()> at_end;

 private:
  std::string text_;
  std::size_t done_ = 0;
};

inline connector connector_to(const std::string& conninfo_extra = "") {
  return [conninfo = shared_server().conninfo() + ' ' + conninfo_extra] {
    return connection{conninfo};
  };
}

/// Runs rowload on `t`, behind a pipe from a shell command.
inline process_result load_from_pipe(const std::string& producer, arguments flags) {
  flags.insert(flags.end(), {"-t", "t"});
  return run(in_shell(producer + " | \"$@\"", load_command(std::move(flags))));
}

}  // namespace pgflume::test
