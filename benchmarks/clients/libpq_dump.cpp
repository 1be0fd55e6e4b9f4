// rowdump's peer: libpq's single-row mode, escaped to COPY text a byte at a time.

#include <array>
#include <cerrno>
#include <cstdio>
#include <system_error>
#include <vector>

#include "client.hpp"
#include "libpq.hpp"

namespace {

/// For each byte, the letter that stands for it after a backslash, or 0 if it stands for itself.
constexpr std::array<char, 256> escape_letters = [] {
  std::array<char, 256> letters{};
  constexpr std::string_view special = "\b\f\n\r\t\v\\";
  for (std::size_t at = 0; at < special.size(); ++at) {
    letters[static_cast<unsigned char>(special[at])] = "bfnrtv\\"[at];
  }
  return letters;
}();

class copy_text_writer {
 public:
  void add_field(std::string_view bytes) {
    char* out = room_for(2 * bytes.size() + 1);
    for (const char byte : bytes) {
      if (const char letter = escape_letters[static_cast<unsigned char>(byte)]; letter != 0) {
        *out++ = '\\';
        *out++ = letter;
      } else {
        *out++ = byte;
      }
    }
    end_field(out);
  }

  void add_null() {
    char* out = room_for(3);
    *out++ = '\\';
    *out++ = 'N';
    end_field(out);
  }

  void end_row() {
    buffer_[used_ - 1] = '\n';  // In place of the last field's tab.
    if (used_ >= flush_size) flush();
  }

  void flush() {
    if (std::fwrite(buffer_.data(), 1, used_, stdout) != used_ || std::fflush(stdout) != 0) {
      throw std::system_error{errno, std::generic_category(), "write"};
    }
    used_ = 0;
  }

 private:
  static constexpr std::size_t flush_size = std::size_t{256} * 1024;

  char* room_for(std::size_t bytes) {
    if (buffer_.size() - used_ < bytes) buffer_.resize(2 * (used_ + bytes));
    return buffer_.data() + used_;
  }

  void end_field(char* out) {
    *out++ = '\t';
    used_ = static_cast<std::size_t>(out - buffer_.data());
  }

  std::vector<char> buffer_;
  std::size_t used_ = 0;
};

void run(const bench::job& work) {
  if (work.mode != "single") bench::reject_mode(work);
  const bench::libpq::connection db = bench::libpq::connect(work.conninfo);
  copy_text_writer writer;
  bench::libpq::for_each_single_row(
      db.get(), work.sql, [&](const PGresult* row) { bench::libpq::visit_fields(row, writer); });
  writer.flush();
}

}  // namespace

int main(int argc, char** argv) { return bench::client_main(argc, argv, run); }
