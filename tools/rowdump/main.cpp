#include "common/program.hpp"
#include "rowdump/dump.hpp"
#include "rowdump/options.hpp"

int main(int argc, char** argv) {
  namespace tools = pgflume::tools;
  return tools::run_program("rowdump", [&] {
    if (const auto options = tools::parse_options(argc, argv)) tools::dump(*options);
  });
}
