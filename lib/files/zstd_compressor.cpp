// Writes zstd with libzstd, on several threads.
#include <zstd.h>

#include <array>
#include <new>
#include <string>

#include <pgflume/error.hpp>

#include "files/compressor.hpp"

namespace pgflume::files {
namespace {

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

std::unique_ptr<compressor> make_zstd_compressor() { return std::make_unique<zstd_compressor>(); }

}  // namespace pgflume::files
