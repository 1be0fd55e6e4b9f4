#include "arrow_loader/loader.hpp"
#include "arrow_loader/openssl_paths.hpp"
#include "common/program.hpp"
#include "common/time_limit.hpp"
#include "rowdump/dump.hpp"
#include "rowdump/hold.hpp"
#include "rowdump/options.hpp"

int main(int argc, char** argv) {
  namespace tools = pgflume::tools;
  return tools::run_program("rowdump", [&]() -> int {
    tools::use_system_openssl_paths();
    tools::record_figures(pgflume::job_stats{});
    auto options = tools::parse_options(argc, argv);
    if (options && options->hold) return tools::hold(*options);
    if (options && is_columnar(options->job.each.output.format)) {
      options->arrow.make_encoder =
          std::bind_front(tools::load_arrow_module().make_encoder, options->job.each.output.format,
                          options->inner_packing);
    }
    if (options && options->timeout) tools::start_time_limit("rowdump", *options->timeout);
    if (options) tools::dump(*options);
    return tools::success;
  });
}
