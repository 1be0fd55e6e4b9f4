#include "arrow_loader/loader.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <filesystem>
#include <future>
#include <string>
#include <thread>

#include <pgflume/version.hpp>

#include "common/program.hpp"

namespace pgflume::tools {
namespace {

namespace fs = std::filesystem;

constexpr const char* remedy =
    "run scripts/build-arrow in pgflume's source tree, or build with Meson's -Darrow=enabled";

// By the program's own place, so that an installed tree may be moved.
fs::path find_module(const fs::path& program) {
  const fs::path installed = fs::path{PGFLUME_MODULE_DIR}.lexically_relative(PGFLUME_PROGRAM_DIR);
  for (const fs::path& folder : {fs::path{"arrow"}, installed}) {
    fs::path module = (program.parent_path() / folder / "rowdump-arrow.so").lexically_normal();
    if (std::error_code unreadable; fs::exists(module, unreadable)) return module;
  }
  throw refusal{"this " + program.filename().string() +
                " was built without Arrow and Parquet: " + remedy};
}

const arrow_module* open_module() {
  const fs::path path = find_module(fs::read_symlink("/proc/self/exe"));
  void* const library = ::dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    const std::string reason = ::dlerror();
    throw refusal{"cannot load Arrow: " + reason + "\nTo build it again, " + remedy};
  }
  const auto* module = static_cast<const arrow_module*>(::dlsym(library, arrow_module_symbol));
  if (module == nullptr || version() != std::string_view{module->version}) {
    throw refusal{path.string() + " is of another version of pgflume: " + remedy};
  }
  return module;
}

}  // namespace

// Arrow's allocator takes the thread that loads it for the main one, and crashes once that has
// ended. The caller may be a worker, so the loading gets a thread that stays.
const arrow_module& load_arrow_module() {
  static const std::shared_future<const arrow_module*> loaded = [] {
    std::packaged_task opening{open_module};
    std::future<const arrow_module*> result = opening.get_future();
    std::thread{[opening = std::move(opening)]() mutable {
      opening();
      while (true) ::pause();
    }}.detach();
    return result.share();
  }();
  return *loaded.get();
}

}  // namespace pgflume::tools
