#include "files/compressor.hpp"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include <array>
#include <new>
#include <string>

#include <pgflume/error.hpp>

namespace pgflume::transfer {
namespace {

constexpr std::size_t output_size = std::size_t{128} << 10;

class gzip_compressor final : public compressor {
 public:
  gzip_compressor() {
    constexpr int window_with_gzip_wrapper = MAX_WBITS + 16;
    constexpr int default_memory_level = 8;
    check(deflateInit2(&stream_, Z_DEFAULT_COMPRESSION, Z_DEFLATED, window_with_gzip_wrapper,
                       default_memory_level, Z_DEFAULT_STRATEGY));
  }
  ~gzip_compressor() override { deflateEnd(&stream_); }

  void compress(std::string_view bytes, position where, byte_sink& destination) override {
    stream_.next_in = reinterpret_cast<const Bytef*>(bytes.data());
    stream_.avail_in = static_cast<uInt>(bytes.size());
    const int flush = where == position::end   ? Z_FINISH
                      : where == position::cut ? Z_SYNC_FLUSH
                                               : Z_NO_FLUSH;
    int status = Z_OK;
    do {
      stream_.next_out = reinterpret_cast<Bytef*>(output_.data());
      stream_.avail_out = output_size;
      status = check(deflate(&stream_, flush));
      const std::size_t made = output_size - stream_.avail_out;
      if (made > 0) destination.write({output_.data(), made});
    } while (stream_.avail_out == 0 && status != Z_STREAM_END);
  }

 private:
  static int check(int status) {
    if (status == Z_MEM_ERROR) throw std::bad_alloc{};
    // Z_BUF_ERROR only says that there was nothing to do.
    if (status < 0 && status != Z_BUF_ERROR) {
      throw error{std::string{"cannot compress with gzip: "} + zError(status)};
    }
    return status;
  }

  z_stream stream_{};
  std::array<char, output_size> output_{};
};

class zstd_compressor final : public compressor {
 public:
  zstd_compressor() {
    if (!context_) throw std::bad_alloc{};
    check(ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1));
  }

  void compress(std::string_view bytes, position where, byte_sink& destination) override {
    ZSTD_inBuffer in{bytes.data(), bytes.size(), 0};
    const ZSTD_EndDirective directive = where == position::middle ? ZSTD_e_continue : ZSTD_e_end;
    std::size_t held_back = 0;
    do {
      ZSTD_outBuffer out{output_.data(), output_.size(), 0};
      held_back = check(ZSTD_compressStream2(context_.get(), &out, &in, directive));
      if (out.pos > 0) destination.write({output_.data(), out.pos});
    } while (in.pos < in.size || (where != position::middle && held_back > 0));
    // The zstd program drops the last blocks of a frame that is cut, so it is the next one that is.
    constexpr std::string_view start_of_frame = "\x28\xb5\x2f\xfd\x04";
    if (where == position::cut) destination.write(start_of_frame);
  }

 private:
  struct context_deleter {
    void operator()(ZSTD_CCtx* context) const noexcept { ZSTD_freeCCtx(context); }
  };

  static std::size_t check(std::size_t result) {
    if (ZSTD_isError(result) != 0) {
      throw error{std::string{"cannot compress with zstd: "} + ZSTD_getErrorName(result)};
    }
    return result;
  }

  std::unique_ptr<ZSTD_CCtx, context_deleter> context_{ZSTD_createCCtx()};
  std::array<char, output_size> output_{};
};

}  // namespace

std::unique_ptr<compressor> make_compressor(compression packing) {
  if (packing == compression::gzip) return std::make_unique<gzip_compressor>();
  if (packing == compression::zstd) return std::make_unique<zstd_compressor>();
  return nullptr;
}

}  // namespace pgflume::transfer
