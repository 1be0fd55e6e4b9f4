#pragma once

#include <cstddef>
#include <exception>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include <pgflume/column.hpp>
#include <pgflume/detail/query_state.hpp>

#include "wire/outgoing_value.hpp"

namespace pgflume::wire {

/// What a Describe or a Close is about.
enum class target : char { statement = 'S', portal = 'P' };

/// Builds the client's messages and holds them until they are sent. The empty name means the
/// unnamed statement or portal. What the protocol cannot carry throws `usage_error`.
class write_buffer {
 public:
  /// Takes back the messages written since it was made, if an exception unwinds it.
  class checkpoint {
   public:
    explicit checkpoint(write_buffer& out) noexcept : out_(out), size_(out.size_) {}
    checkpoint(const checkpoint&) = delete;
    checkpoint& operator=(const checkpoint&) = delete;
    ~checkpoint() {
      if (std::uncaught_exceptions() > exceptions_) out_.take_back(size_);
    }

   private:
    write_buffer& out_;
    std::size_t size_;
    int exceptions_ = std::uncaught_exceptions();
  };

  void query(std::string_view sql);
  void parse(std::string_view statement, std::string_view sql, std::span<const oid> types);
  void bind(std::string_view statement, const detail::parameter_list& parameters,
            std::span<const wire_format> result_formats, std::string_view portal = {});
  void describe(target what, std::string_view name = {});
  /// 0 rows means all. A limit turns off the server's parallel workers.
  void execute(std::string_view portal = {}, std::uint32_t rows = 0);
  void close(target what, std::string_view name = {});
  void flush();
  void sync();
  void copy_data(std::string_view bytes);
  void copy_done();
  void copy_fail(std::string_view reason);

  bool is_empty() const noexcept { return size_ == 0; }
  /// Enough has gathered for a write.
  bool is_full() const noexcept {
    return size_ - sent_ >= std::size_t{64} << 10 || !large_.empty();
  }
  /// The next bytes to send, which end before or with a large value. Throws as `outgoing_value`
  /// does.
  std::string_view unsent();
  void consume(std::size_t bytes) noexcept;

 private:
  struct insertion {
    std::size_t at;
    outgoing_value value;
  };

  bool is_at_large_value() const noexcept {
    return next_large_ < large_.size() && large_[next_large_].at == sent_;
  }
  void take_back(std::size_t size) noexcept;
  /// Adds a message of these parts, and of `inserted` bytes of large values.
  template <class... Parts>
  void add(char type, std::size_t inserted, const Parts&... parts);
  void grow(std::size_t size);

  std::unique_ptr<char[]> bytes_;  // NOLINT(*-c-arrays): a vector would fill each message twice.
  std::size_t capacity_ = 0;
  std::size_t size_ = 0;
  std::vector<insertion> large_;
  std::size_t next_large_ = 0;
  std::size_t sent_ = 0;
};

}  // namespace pgflume::wire
