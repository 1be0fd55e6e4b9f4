#include <pgflume/arrow_export.hpp>

#include <mutex>

#include "base/pending_output.hpp"
#include "export/arrow/query_batches.hpp"
#include "export/arrow/table_batches.hpp"
#include "export/arrow/tail_keeper.hpp"
#include "export/export_directory.hpp"
#include "files/directory_names.hpp"
#include "files/part_file.hpp"

namespace pgflume {
namespace {

using format::arrow::owned_array;
using transfer::arrow_plan;
using transfer::batch_outlet;

arrow_options checked_options(const arrow_output& output, const export_options& options) {
  if (!output.make_encoder) throw usage_error{"make_encoder is empty"};
  if (!is_columnar(options.output.format)) {
    throw usage_error{"an export as Arrow needs the format arrow, arrow_stream or parquet"};
  }
  if (options.wire != wire_mode::automatic || options.fetch != fetch_mode::zero_copy) {
    throw usage_error{"an export as Arrow has no choice of wire or fetch mode"};
  }
  // Takes as few of COPY's options.
  format_options as_binary = options.output;
  as_binary.format = file_format::binary;
  format::check_options(as_binary);

  arrow_options chosen = output.options;
  format::arrow::check_options(chosen);
  if (options.output.format == file_format::parquet) chosen.intervals = arrow_interval::parts;
  return chosen;
}

/// An encoder that threads take turns with, and whose time the job counts.
class batch_file {
 public:
  batch_file(const arrow_output& output, file_format format, const arrow_plan& plan,
             byte_sink& sink, detail::job_state& job)
      : job_(job), output_(sink), sink_(sink) {
    if (format == file_format::parquet && plan.fields().empty()) {
      throw usage_error{"Parquet cannot count rows that have no columns: select at least one"};
    }
    encoder_ = output.make_encoder(*format::arrow::make_schema(plan.fields()), sink_);
    if (!encoder_) throw usage_error{"make_encoder returned no encoder"};
  }

  void write(owned_array batch) {
    in_turn([&] { encoder_->write(*batch); });
  }
  /// `last_step` runs when all is written, and can still keep the file from being whole.
  void finish(const std::function<void()>& last_step = [] {}) {
    in_turn([&] { encoder_->finish(); });
    last_step();
    in_turn([&] { sink_.release(); });
    output_.finish();
  }

 private:
  template <class Work>
  void in_turn(Work work) {
    const auto start = detail::job_state::clock::now();
    const std::lock_guard lock{mutex_};
    if (failure_) std::rethrow_exception(failure_);
    try {
      work();
    } catch (...) {
      failure_ = std::current_exception();
      throw;
    }
    job_.add({.in_files = detail::job_state::clock::now() - start});
  }

  detail::job_state& job_;
  std::mutex mutex_;
  detail::pending_output output_;
  transfer::tail_keeper sink_;
  std::unique_ptr<arrow_encoder> encoder_;
  std::exception_ptr failure_;
};

struct open_part {
  open_part(const std::filesystem::path& name, transfer::manifest_part& listed)
      : file(name, listed) {}
  transfer::part_file file;
  std::optional<batch_file> batches;
};

// Shares with other casts would have other schemas.
std::string identity_of(const arrow_options& options) {
  std::string identity = std::to_string(static_cast<int>(options.intervals));
  for (const arrow_cast& cast : options.casts) {
    identity += '\0' + cast.column;
    for (const int number : {static_cast<int>(cast.type), cast.precision, cast.scale}) {
      identity += '\0' + std::to_string(number);
    }
  }
  return identity;
}

}  // namespace

job_stats export_query_as_arrow(connection& db, const query& statement, byte_sink& sink,
                                const arrow_output& output, const export_options& options) {
  transfer::query_batches batches{db, statement, options, checked_options(output, options)};
  batch_file file{output, options.output.format, batches.plan(), sink, batches.job()};
  while (owned_array batch = batches.next()) file.write(std::move(batch));
  // An encoder holds many rows back, which a DELETE … RETURNING would lose to a full disk.
  file.finish([&] { batches.commit(); });
  return batches.job().end();
}

job_stats export_table_as_arrow(const connector& connect, const table_selection& table,
                                byte_sink& sink, const arrow_output& output,
                                const table_export_options& options) {
  transfer::table_batches batches{connect, {table}, options, checked_options(output, options.each)};
  batch_file file{output, options.each.output.format, batches.plan(0), sink, batches.job()};
  batches.run([&](std::size_t /*table*/) {
    return batch_outlet{[&](owned_array batch) { file.write(std::move(batch)); }};
  });
  file.finish();
  return batches.job().end();
}

job_stats export_tables_as_arrow(const connector& connect,
                                 const std::vector<table_selection>& tables,
                                 const std::filesystem::path& directory, const arrow_output& output,
                                 const table_export_options& options) {
  const arrow_options chosen = checked_options(output, options.each);
  if (tables.empty()) throw usage_error{"there is no table to export"};
  transfer::table_batches batches{connect, tables, options, chosen};
  const file_format format = options.each.output.format;
  const std::string& given = options.each.snapshot;
  transfer::export_directory parts{directory,
                                   batches.reading().sources(),
                                   given.empty() ? batches.reading().snapshot_id() : given,
                                   options.part,
                                   compression::none,
                                   transfer::columnar_parts{format, identity_of(chosen)}};
  batches.run([&](std::size_t table) {
    transfer::manifest_part& listed = parts.add_part(table);
    const auto part =
        std::make_shared<open_part>(transfer::path_in(directory, listed.file), listed);
    part->batches.emplace(output, format, batches.plan(table), part->file, batches.job());
    const auto write = [part, &listed](owned_array batch) {
      listed.rows += static_cast<std::uint64_t>((*batch).length);
      part->batches->write(std::move(batch));
    };
    const auto finish = [part] {
      part->batches->finish();
      part->file.commit();
    };
    return batch_outlet{write, finish};
  });
  parts.commit();
  return batches.job().end();
}

}  // namespace pgflume
