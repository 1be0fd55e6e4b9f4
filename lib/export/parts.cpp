// Writes one thread's rows of a table as parts of a directory.
#include "export/parts.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <utility>

#include <pgflume/output_file.hpp>

#include "base/file_descriptor.hpp"
#include "export/message_spool.hpp"
#include "files/checksum.hpp"
#include "files/paths.hpp"

namespace pgflume::exporter {
namespace {

void move_into_folder(const std::filesystem::path& from, const std::filesystem::path& to) {
  const std::filesystem::path folder = to.parent_path();
  // A share that fails removes the folders that are empty, so one may go as soon as it is made.
  for (int spare_tries = 100; ::rename(from.c_str(), to.c_str()) != 0; --spare_tries) {
    if (errno == ENOENT && spare_tries > 0 &&
        (::mkdir(folder.c_str(), 0777) == 0 || errno == EEXIST))
      continue;
    const std::error_code code{errno, std::generic_category()};
    throw file_error{"cannot write \"" + to.string() + '"', code};
  }
  // The manifest's commit does as much for the folder's own name.
  const file_descriptor listing{::open(folder.c_str(), O_RDONLY | O_CLOEXEC)};
  if (listing.is_open()) ::fsync(listing.number());
}

struct measured_file final : byte_sink {
  explicit measured_file(const std::filesystem::path& path) : file(path) {}

  void write(std::string_view more) override {
    file.write(more);
    bytes += more.size();
    crc32 = files::extend_crc32(crc32, more);
  }

  output_file file;
  /// An encoder's or a compressor's thread may be the one that writes.
  std::atomic<std::uint64_t> bytes = 0;
  std::uint32_t crc32 = 0;
};

/// A file of one thread's own. It appears, and its figures go into `listed`, only on `commit()`.
class part_writer final : public row_consumer {
 public:
  part_writer(const part_setting& setting, files::manifest_part& listed, jobs::work_meter& meter)
      : directory_(setting.directory),
        listed_(listed),
        packed_(stored_, setting.packing),
        file_(setting.plan.open(packed_, meter.job())),
        consumer_(file_->make_consumer(meter)) {}

  void take(row_batch& rows) override {
    const std::uint64_t before = rows.first_row;
    consumer_->take(rows);
    rows_ += rows.first_row - before;
  }

  void pass_on() override { consumer_->pass_on(); }

  void finish() override {
    seal();
    commit();
  }

  /// Writes the file's end.
  void seal() {
    consumer_->finish();
    file_->finish();
    packed_.finish();
  }

  void commit() {
    stored_.file.commit();
    if (listed_.file.find('/') != std::string::npos)
      move_into_folder(first_path_, files::path_in(directory_, listed_.file));
    listed_.rows = rows_;
    listed_.bytes = stored_.bytes;
    listed_.crc32 = stored_.crc32;
  }

  std::uint64_t rows() const noexcept { return rows_; }
  /// Until it is sealed, an encoder or a compressor may hold much more.
  std::uint64_t bytes() const noexcept { return stored_.bytes; }

 private:
  const std::filesystem::path& directory_;
  files::manifest_part& listed_;
  /// The file is made outside its folder, where a temporary file would stop a reader.
  std::filesystem::path first_path_ =
      files::path_in(directory_, listed_.file.substr(listed_.file.find('/') + 1));
  measured_file stored_{first_path_};
  compressing_sink packed_;
  std::unique_ptr<export_file> file_;
  std::unique_ptr<row_consumer> consumer_;
  std::uint64_t rows_ = 0;
};

// A part aims at this share of its limit, so that few have to be written again.
constexpr double aimed_fill = 0.95;
// Rows that shrink more than this make smaller parts, and not a spool without bounds.
constexpr double most_shrinking = 32;

/// Writes parts that stay within a size. A compressed or Parquet file's size is known only at its
/// end. So a part's rows are kept until then, and one that comes out too large is written again
/// with fewer.
class bounded_parts final : public row_consumer {
 public:
  bounded_parts(part_setting setting, jobs::work_meter& meter)
      : setting_(std::move(setting)), meter_(meter) {
    open_part();  // Even a table with no rows has one.
  }

  void take(row_batch& rows) override {
    row_shift_ = rows.first_row - rows_written();
    meter_.writing(0, [&] { spool_.append(std::exchange(rows.messages, {})); });
    write_spooled();
    rows.first_row = rows_written() + row_shift_;
  }

  void pass_on() override {}

  void finish() override {
    while (part_) {
      close_part();
      write_spooled();
    }
    meter_.report(0);
  }

 private:
  std::uint64_t rows_written() const noexcept {
    return committed_rows_ + (part_ ? part_->rows() : 0);
  }

  void write_spooled() {
    const double step = std::min(limit_ / 32, 256.0 * 1024);
    while (taken_ < spool_.size()) {
      meter_.job().check();
      if (!part_) open_part();
      const double room = expected_ - static_cast<double>(taken_);
      row_batch rows = spool_.read(taken_, static_cast<std::size_t>(std::clamp(room, 0.0, step)),
                                   rows_written() + row_shift_);
      const bool is_full = static_cast<double>(rows.messages.size()) > room ||
                           static_cast<double>(part_->bytes()) > aimed_fill * limit_;
      if (is_full && part_->rows() > 0) {
        close_part();
        continue;
      }
      taken_ += rows.messages.size();
      while (!rows.messages.empty()) {
        part_->take(rows);
        part_->pass_on();
      }
    }
  }

  void open_part() {
    if (listed_ == nullptr) listed_ = &setting_.add_part();
    part_.emplace(setting_, *listed_, attempt_meter_);
  }

  void close_part() {
    part_->seal();
    attempt_meter_.report(0);
    const std::uint64_t encoded = attempts_.stats().bytes - counted_bytes_;
    counted_bytes_ += encoded;
    const double fill = static_cast<double>(part_->bytes()) / limit_;
    // Of a part that was too large, this is less than it took, so the attempts come to an end.
    expected_ = static_cast<double>(taken_) * aimed_fill / std::max(fill, 1e-9);
    expected_ = std::min(expected_, most_shrinking * limit_);
    const bool is_too_large = part_->bytes() > setting_.most_bytes;
    if (!is_too_large || part_->rows() <= 1) {
      meter_.writing(encoded, [&] { part_->commit(); });
      if (is_too_large && !std::exchange(has_warned_, true)) {
        meter_.job().warn(
            "oversized_part",
            listed_->file + " is over the size limit, although it has no more than one row");
      }
      committed_rows_ += part_->rows();
      spool_.drop_front(taken_);
      listed_ = nullptr;
    }
    taken_ = 0;
    part_.reset();
  }

  part_setting setting_;
  double limit_ = static_cast<double>(setting_.most_bytes.value());
  jobs::work_meter& meter_;
  /// An attempt may be thrown away, so its figures reach the job only with its commit.
  detail::job_state attempts_;
  jobs::work_meter attempt_meter_{attempts_};
  std::uint64_t counted_bytes_ = 0;

  /// From the first row of the open part.
  message_spool spool_{setting_.directory};
  /// The spool's bytes that the open part has taken, and that are expected to fill one.
  std::uint64_t taken_ = 0;
  double expected_ = most_shrinking * limit_;
  files::manifest_part* listed_ = nullptr;
  std::optional<part_writer> part_;
  std::uint64_t committed_rows_ = 0;
  /// Added to `rows_written()`, it gives a row's number in the running query.
  std::uint64_t row_shift_ = 0;
  bool has_warned_ = false;
};

}  // namespace

std::unique_ptr<row_consumer> open_parts(part_setting setting, jobs::work_meter& meter) {
  if (setting.most_bytes) return std::make_unique<bounded_parts>(std::move(setting), meter);
  return std::make_unique<part_writer>(setting, setting.add_part(), meter);
}

}  // namespace pgflume::exporter
