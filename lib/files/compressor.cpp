// Writes gzip with ISA-L and zstd with libzstd, each on several threads.
#include "files/compressor.hpp"

#include <isa-l/igzip_lib.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <future>
#include <new>
#include <string>
#include <thread>
#include <vector>

#include <pgflume/error.hpp>

#include "files/checksum.hpp"

namespace pgflume::files {
namespace {

/// Compression takes a thread for each core, up to a number that bounds the memory and still
/// outruns a connection.
unsigned compression_threads() noexcept {
  return std::clamp(std::thread::hardware_concurrency(), 1U, 8U);
}

/// Deflates bytes with no reference to earlier ones, and ends on a whole byte. So pieces can be
/// made side by side, and then joined. It keeps its buffers for the next piece.
class deflate_piece {
 public:
  /// Copies the bytes, and deflates them on another thread. The last piece has none to wait for.
  void start(std::string_view bytes, bool is_last) {
    plain_.assign(bytes);
    // What does not shrink is stored, at five bytes more for each 64 KiB.
    packed_.resize(bytes.size() + bytes.size() / 1024 + ISAL_DEF_MAX_HDR_SIZE);
    tables_.resize(ISAL_DEF_LVL1_DEFAULT);
    made_ = std::async(is_last ? std::launch::deferred : std::launch::async,
                       [this, is_last] { return deflate(is_last); });
  }

  bool is_ready() const {
    return made_.wait_for(std::chrono::seconds{0}) == std::future_status::ready;
  }

  /// Waits for the piece, which is valid until the next `start`.
  std::string_view take() { return {packed_.data(), made_.get()}; }

 private:
  std::size_t deflate(bool is_last) {
    const auto stream = std::make_unique<isal_zstream>();
    isal_deflate_stateless_init(stream.get());
    // The higher levels are slower, and on rows hardly smaller.
    stream->level = 1;
    stream->level_buf = tables_.data();
    stream->level_buf_size = static_cast<std::uint32_t>(tables_.size());
    stream->flush = is_last ? NO_FLUSH : FULL_FLUSH;
    stream->end_of_stream = is_last ? 1 : 0;
    stream->next_in = reinterpret_cast<std::uint8_t*>(plain_.data());
    stream->avail_in = static_cast<std::uint32_t>(plain_.size());
    stream->next_out = reinterpret_cast<std::uint8_t*>(packed_.data());
    stream->avail_out = static_cast<std::uint32_t>(packed_.size());
    if (const int status = isal_deflate_stateless(stream.get()); status != COMP_OK) {
      throw error{"cannot compress with gzip: ISA-L's error " + std::to_string(status)};
    }
    return packed_.size() - stream->avail_out;
  }

  std::string plain_;
  std::string packed_;
  std::vector<std::uint8_t> tables_;
  /// The future is the last member, since its destructor waits for the thread.
  std::future<std::size_t> made_;
};

/// All pieces make one member: a stream of several would look whole if cut between two.
class gzip_compressor final : public compressor {
 public:
  void compress(std::string_view bytes, position where, byte_sink& destination) override {
    if (!bytes.empty() || where == position::end) {
      if (started_ - written_ == pieces_.size()) write_oldest(destination);
      piece(started_).start(bytes, where == position::end);
      ++started_;
      crc_ = extend_crc32(crc_, bytes);
      size_ += static_cast<std::uint32_t>(bytes.size());
    }
    while (written_ < started_ && (where != position::middle || piece(written_).is_ready())) {
      write_oldest(destination);
    }
    if (where == position::middle) return;
    begin_member(destination);
    if (where == position::end) destination.write(little_endian(crc_) + little_endian(size_));
  }

 private:
  static std::string little_endian(std::uint32_t number) {
    std::string bytes;
    for (int shift = 0; shift < 32; shift += 8) bytes += static_cast<char>(number >> shift);
    return bytes;
  }

  deflate_piece& piece(std::size_t number) { return pieces_[number % pieces_.size()]; }

  void begin_member(byte_sink& destination) {
    // The header says: deflate, no name, no time, made on Unix.
    constexpr std::string_view header{"\x1f\x8b\x08\0\0\0\0\0\0\x03", 10};
    if (!has_begun_) destination.write(header);
    has_begun_ = true;
  }

  void write_oldest(byte_sink& destination) {
    begin_member(destination);
    destination.write(piece(written_++).take());
  }

  std::vector<deflate_piece> pieces_ = std::vector<deflate_piece>(compression_threads());
  std::size_t started_ = 0;
  std::size_t written_ = 0;
  bool has_begun_ = false;
  std::uint32_t crc_ = 0;
  std::uint32_t size_ = 0;  // The format lets it wrap around.
};

class zstd_compressor final : public compressor {
 public:
  zstd_compressor() {
    if (!context_) throw std::bad_alloc{};
    check(ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1));
    // A libzstd that was built without threads refuses these, and writes as good a frame.
    ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_nbWorkers,
                           static_cast<int>(compression_threads()));
    // Jobs have the smallest size, since all that have begun must precede a failed dump's ending.
    ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_jobSize, 512 << 10);
    // Each job reads the last 64 KiB of the one before it again.
    ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_overlapLog, 4);
  }

  void compress(std::string_view bytes, position where, byte_sink& destination) override {
    ZSTD_inBuffer in{bytes.data(), bytes.size(), 0};
    const ZSTD_EndDirective directive = where == position::middle ? ZSTD_e_continue : ZSTD_e_end;
    std::size_t held_back = 0;
    bool was_full = false;
    do {
      ZSTD_outBuffer out{output_.data(), output_.size(), 0};
      held_back = check(ZSTD_compressStream2(context_.get(), &out, &in, directive));
      if (out.pos > 0) destination.write({output_.data(), out.pos});
      was_full = out.pos == out.size;
    } while (in.pos < in.size || (where == position::middle ? was_full : held_back > 0));
    // The zstd program drops the last blocks of a cut frame, so an empty next frame is cut instead.
    constexpr std::string_view start_of_frame = "\x28\xb5\x2f\xfd\x04";
    if (where == position::cut) destination.write(start_of_frame);
  }

 private:
  static std::size_t check(std::size_t result) {
    if (ZSTD_isError(result) != 0) {
      throw error{std::string{"cannot compress with zstd: "} + ZSTD_getErrorName(result)};
    }
    return result;
  }

  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context_{ZSTD_createCCtx(), ZSTD_freeCCtx};
  std::array<char, std::size_t{128} << 10> output_{};
};

}  // namespace

std::unique_ptr<compressor> make_compressor(compression packing) {
  if (packing == compression::gzip) return std::make_unique<gzip_compressor>();
  if (packing == compression::zstd) return std::make_unique<zstd_compressor>();
  return nullptr;
}

}  // namespace pgflume::files
