#pragma once

// Owning and lending the structures of Arrow's C interface.

#include <array>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include <pgflume/arrow_abi.hpp>

namespace pgflume::adbc {

/// Releases its structure, unless that has been moved away.
template <class Structure>
class held {
 public:
  held() = default;
  explicit held(const Structure& made) noexcept : value_(made) {}
  held(held&& other) noexcept : value_(other.hand_over()) {}
  held& operator=(held&& other) noexcept {
    const held old{std::exchange(value_, other.hand_over())};
    return *this;
  }
  ~held() {
    if (value_.release != nullptr) value_.release(&value_);
  }

  /// As Arrow moves a structure. It may be null or released.
  static held take(Structure* from) noexcept {
    if (from == nullptr) return {};
    held taken{*from};
    from->release = nullptr;
    return taken;
  }

  explicit operator bool() const noexcept { return value_.release != nullptr; }
  Structure* get() noexcept { return &value_; }
  Structure* operator->() noexcept { return &value_; }
  Structure hand_over() noexcept { return std::exchange(value_, {}); }

 private:
  Structure value_{};
};

using held_schema = held<ArrowSchema>;
using held_array = held<ArrowArray>;
using held_stream = held<ArrowArrayStream>;

/// What a schema or an array needs beside its own fields.
template <class Structure>
struct node_parts {
  /// Keeps the texts or the buffers alive.
  std::shared_ptr<const void> owner;
  std::vector<held<Structure>> children{};
  held<Structure> dictionary{};
  std::array<const void*, 3> buffers{};
  std::vector<Structure*> child_pointers{};
};

/// Completes `fields` with its parts and a `release`.
template <class Structure>
held<Structure> make_node(Structure fields, node_parts<Structure> given) {
  auto parts = std::make_unique<node_parts<Structure>>(std::move(given));
  for (held<Structure>& child : parts->children) parts->child_pointers.push_back(child.get());
  fields.n_children = std::ssize(parts->children);
  fields.children = parts->child_pointers.data();
  fields.dictionary = parts->dictionary ? parts->dictionary.get() : nullptr;
  if constexpr (std::is_same_v<Structure, ArrowArray>) fields.buffers = parts->buffers.data();
  fields.private_data = parts.release();
  fields.release = [](Structure* released) {
    delete static_cast<node_parts<Structure>*>(released->private_data);
    released->release = nullptr;
  };
  return held<Structure>{fields};
}

/// Gives out any number of copies of a schema, which may outlive it.
class schema_source {
 public:
  explicit schema_source(held_schema schema)
      : schema_(std::make_shared<held_schema>(std::move(schema))) {}
  held_schema copy() const;

 private:
  std::shared_ptr<held_schema> schema_;
};

/// Throws what the stream reports.
held_schema schema_of(held_stream& stream);
[[noreturn]] void throw_failure_of(held_stream& stream);

/// With no batch, if that is empty.
held_stream stream_of(held_schema schema, held_array batch);

}  // namespace pgflume::adbc
