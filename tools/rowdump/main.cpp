#include "common/program.hpp"
#include "common/time_limit.hpp"
#include "rowdump/arrow_loader.hpp"
#include "rowdump/dump.hpp"
#include "rowdump/hold.hpp"
#include "rowdump/options.hpp"

int main(int argc, char** argv) {
  namespace tools = pgflume::tools;
  return tools::run_program("rowdump", [&]() -> int {
    auto options = tools::parse_options(argc, argv);
    if (options && options->hold) return tools::hold(*options);
    if (options && is_columnar(options->job.each.output.format)) {
      tools::load_arrow_encoder(*options, argv);
    }
    if (options && options->timeout) tools::start_time_limit("rowdump", *options->timeout);
    if (options) tools::dump(*options);
    return tools::success;
  });
}
