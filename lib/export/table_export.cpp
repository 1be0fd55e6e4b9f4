#include <pgflume/table_export.hpp>

#include <mutex>

#include "export/export_directory.hpp"
#include "export/table_job.hpp"
#include "format/write/failed_ending.hpp"

namespace pgflume {
namespace {

struct shared_stream {
  byte_sink& sink;
  std::mutex mutex{};
  bool ends_mid_row = false;
};

/// Has the stream to itself from its first write until that ends with a whole row.
class turn_taker final : public transfer::piece_writer {
 public:
  explicit turn_taker(shared_stream& stream)
      : stream_(stream), turn_(stream.mutex, std::defer_lock) {}

  void write(std::string_view bytes) override {
    if (!turn_) {
      turn_.lock();
      if (std::exchange(stream_.ends_mid_row, true)) throw error{"another worker failed mid-row"};
    }
    stream_.sink.write(bytes);
  }

  void on_whole_rows() override {
    if (!turn_) return;
    stream_.ends_mid_row = false;
    turn_.unlock();
  }

 private:
  shared_stream& stream_;
  std::unique_lock<std::mutex> turn_;
};

}  // namespace

job_stats export_table(const connector& connect, const table_selection& table, byte_sink& sink,
                       const table_export_options& options) {
  transfer::check_request(connect, options);
  const detail::job_handle job{options.each.monitor};
  job->begin();
  transfer::table_job reading{connect, {table}, options, *job};
  const transfer::export_plan& plan = reading.sources().front().plan();
  format::guarded_stream output{sink, options.each.output};
  shared_stream stream{output};
  plan.write_header(output);
  output.fill([&] { reading.run([&] { return std::make_unique<turn_taker>(stream); }); });
  plan.write_trailer(output);
  output.finish();
  return job->end();
}

job_stats export_tables(const connector& connect, const std::vector<table_selection>& tables,
                        const std::filesystem::path& directory, compression packing,
                        const table_export_options& options) {
  transfer::check_request(connect, options);
  if (tables.empty()) throw usage_error{"there is no table to export"};
  const detail::job_handle job{options.each.monitor};
  job->begin();
  transfer::table_job reading{connect, tables, options, *job};
  const std::string& given = options.each.snapshot;
  transfer::export_directory output{directory, reading.sources(),
                                    given.empty() ? reading.snapshot_id() : given, options.part,
                                    packing};
  reading.run([&] { return output.make_writer(); });
  output.commit();
  return job->end();
}

}  // namespace pgflume
