#include "rowdump/advice.hpp"

namespace pgflume::tools {
namespace {

std::string more_connections(const dump_options& options) {
  if (options.has_query() && options.split_by.empty())
    return "-j with --split-by COLUMN, which can use several cores";
  return "-j " + std::to_string(options.job.jobs * 2) + ", if there are cores to spare";
}

std::string if_server(const dump_options& options) {
  const export_options& each = options.job.each;
  if (each.wire != wire_mode::automatic && each.output.format != file_format::binary) {
    return "Try --wire auto, which spares the server most of the printing.";
  }
  if (options.has_query()) {
    return "Check the query with EXPLAIN, or try " + more_connections(options) + '.';
  }
  return "Try " + more_connections(options) + ", or fewer --columns.";
}

std::string if_converting(const dump_options& options) {
  if (options.job.each.fetch != fetch_mode::zero_copy) return "Try -z, which copies no row.";
  const bool is_binary = options.job.each.output.format == file_format::binary;
  return "Try " + more_connections(options) +
         (is_binary || is_columnar(options.job.each.output.format)
              ? "."
              : ", or -F binary, which converts nothing.");
}

std::string if_writing(const dump_options& options) {
  if (is_columnar(options.job.each.output.format)) {
    return "That includes encoding. Try -t with -j into a directory, where each connection encodes "
           "its own parts.";
  }
  if (options.packing == compression::none) {
    return "Try a faster disk or reader, or --compress zstd to write less.";
  }
  return "That includes compressing. Try none, or -t with -j into a directory, where each "
         "connection compresses its own parts.";
}

}  // namespace

stats_wording advice_for(const dump_options& options) {
  return {"writing", if_server(options), if_converting(options), if_writing(options)};
}

}  // namespace pgflume::tools
