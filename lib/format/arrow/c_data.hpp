#pragma once

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include <pgflume/arrow_abi.hpp>

#include "format/arrow/buffer.hpp"
#include "format/arrow/field.hpp"

// Making and owning the structures of Arrow's C data interface.
namespace pgflume::format::arrow {

/// Releases its structure, unless a consumer has moved that away.
template <class Structure>
class owned {
 public:
  owned() = default;
  explicit owned(const Structure& made) noexcept : value_(made) {}
  owned(owned&& other) noexcept : value_(other.hand_over()) {}
  owned& operator=(owned&&) = delete;
  ~owned() {
    if (value_.release != nullptr) value_.release(&value_);
  }

  explicit operator bool() const noexcept { return value_.release != nullptr; }
  Structure& operator*() noexcept { return value_; }
  Structure hand_over() noexcept { return std::exchange(value_, {}); }

 private:
  Structure value_{};
};

using owned_array = owned<ArrowArray>;
using owned_schema = owned<ArrowSchema>;

struct array_contents {
  std::size_t length = 0;
  std::size_t nulls = 0;
  /// The validity bitmap is among them, as the first, only if there are NULLs.
  std::vector<buffer> buffers{};
  std::vector<owned_array> children{};
};

owned_array make_array(array_contents contents);

/// A struct of the fields, as a record batch has.
owned_schema make_schema(const std::vector<field>& fields);

/// Takes a caller's stream over. Throws `usage_error` if it has been released.
owned<ArrowArrayStream> take_stream(ArrowArrayStream& stream);

/// Why a call of it gave this code, in words for a message. Throws `std::bad_alloc` if that is why.
std::string cause_of_failure(ArrowArrayStream& stream, int code);

}  // namespace pgflume::format::arrow
