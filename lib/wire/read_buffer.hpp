#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

#include "wire/block.hpp"

namespace pgflume::wire {

/// Bytes received and not yet consumed, in one piece and followed by padding. It grows only as
/// bytes arrive, and shrinks again after a huge message.
class read_buffer {
 public:
  /// Holds all that a Unix socket queues, and stays in the second-level cache.
  static constexpr std::size_t usual_size = std::size_t{256} << 10;

  std::string_view unread() const noexcept { return {block_->data() + begin_, end_ - begin_}; }
  void consume(std::size_t bytes) noexcept { begin_ += bytes; }

  /// Room for the next read, never empty. `awaited` is the size of the incomplete message in
  /// `unread()`, or 0 if not yet known. Consumed bytes are overwritten unless they were retained.
  std::span<char> prepare(std::size_t awaited);
  void commit(std::size_t bytes) noexcept { end_ += bytes; }

  /// Gives the bytes consumed so far a second owner, and never touches them again.
  std::shared_ptr<const block> retain() noexcept;
  /// Goes back to one block of the usual size, as between results.
  void trim();

  std::size_t capacity() const noexcept;

 private:
  void move_to_new_block(std::size_t size);
  void reuse_block(std::size_t awaited);

  std::shared_ptr<block> block_ = std::make_shared<block>(usual_size);
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  std::size_t prefaulted_ = 0;
  bool block_retained_ = false;
  bool retaining_ = false;
  int oversized_reads_ = 0;
};

}  // namespace pgflume::wire
