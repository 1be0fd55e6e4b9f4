#pragma once

#include <concepts>
#include <cstddef>
#include <exception>
#include <span>
#include <string>
#include <string_view>

#include <pgflume/column.hpp>
#include <pgflume/detail/query_state.hpp>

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
    explicit checkpoint(write_buffer& out) noexcept : out_(out), size_(out.bytes_.size()) {}
    checkpoint(const checkpoint&) = delete;
    checkpoint& operator=(const checkpoint&) = delete;
    ~checkpoint() {
      if (std::uncaught_exceptions() > exceptions_) out_.bytes_.resize(size_);
    }

   private:
    write_buffer& out_;
    std::size_t size_;
    int exceptions_ = std::uncaught_exceptions();
  };

  void query(std::string_view sql);
  void parse(std::string_view statement, std::string_view sql, std::span<const oid> types);
  void bind(std::string_view statement, const detail::parameter_list& parameters,
            std::span<const wire_format> result_formats);
  void describe(target what, std::string_view name = {});
  void execute(std::string_view portal = {});
  void close(target what, std::string_view name = {});
  void flush();
  void sync();
  void copy_data(std::string_view bytes);
  void copy_done();
  void copy_fail(std::string_view reason);

  std::string_view unsent() const noexcept { return std::string_view{bytes_}.substr(sent_); }
  void consume(std::size_t bytes) noexcept;

 private:
  void begin(char type);
  void end();
  void put_text(std::string_view text);
  template <std::integral T>
  void put(T value);
  template <class Code>
  void put_list(std::span<const Code> codes);

  std::string bytes_;
  std::size_t sent_ = 0;
  std::size_t message_start_ = 0;
};

}  // namespace pgflume::wire
