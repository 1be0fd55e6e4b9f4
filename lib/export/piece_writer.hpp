#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

#include <pgflume/byte_sink.hpp>

#include "export/export_plan.hpp"

namespace pgflume::transfer {

/// Where one thread of an export puts the pieces that it reads.
class piece_writer : public byte_sink {
 public:
  /// The next piece belongs to the table at this position.
  virtual void begin_piece(std::size_t /*table*/) {}
  /// Runs the piece's query, and gives its number of rows.
  virtual std::uint64_t read_piece(const export_plan& plan, connection& db, const query& piece,
                                   const run_options& options) {
    return plan.write_rows(db, piece, *this, options);
  }
  /// All that was written ends with a whole row.
  virtual void on_whole_rows() {}
  virtual void end_piece(std::uint64_t /*rows*/) {}
  /// After the last piece, and never after a failure.
  virtual void finish() {}
};

/// Called on each thread.
using writer_maker = std::function<std::unique_ptr<piece_writer>()>;

}  // namespace pgflume::transfer
