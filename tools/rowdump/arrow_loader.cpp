#include "rowdump/arrow_loader.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

#include <pgflume/version.hpp>

#include "arrow/module.hpp"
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
  throw refusal{std::string{"this rowdump was built without Arrow and Parquet: "} + remedy};
}

// Another OpenSSL would look for its policy and its trusted certificates in other places.
void keep_openssl_settings() {
  const auto keep = [](const char* variable, const char* getter, const char* suffix) {
    const auto get = reinterpret_cast<const char* (*)()>(::dlsym(RTLD_DEFAULT, getter));
    if (get != nullptr) ::setenv(variable, (std::string{get()} + suffix).c_str(), 0);
  };
  keep("OPENSSL_CONF", "X509_get_default_cert_area", "/openssl.cnf");
  keep("SSL_CERT_DIR", "X509_get_default_cert_dir", "");
  keep("SSL_CERT_FILE", "X509_get_default_cert_file", "");
}

// A process holds one library of each name, so only a new one can have the newer ones. Returns if
// there are none, or they are already there.
void restart_with_libraries_of(fs::path module, const fs::path& program, char* const* argv) {
  std::string wanted;
  std::getline(std::ifstream{module.replace_extension(".preload")}, wanted);
  const char* const variable = std::getenv("LD_PRELOAD");
  const std::string preloaded = variable != nullptr ? variable : "";
  if (preloaded.find(wanted) != std::string::npos) return;
  keep_openssl_settings();
  if (::setenv("LD_PRELOAD", (preloaded + ':' + wanted).c_str(), 1) == 0) {
    ::execv(program.c_str(), argv);
  }
}

const arrow_module& load_arrow_module(char* const* argv) {
  const fs::path program = fs::read_symlink("/proc/self/exe");
  const fs::path path = find_module(program);
  void* const library = ::dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    const std::string reason = ::dlerror();
    restart_with_libraries_of(path, program, argv);
    throw refusal{"cannot load Arrow: " + reason + "\nTo build it again, " + remedy};
  }
  const auto* module = static_cast<const arrow_module*>(::dlsym(library, arrow_module_symbol));
  if (module == nullptr || version() != std::string_view{module->version}) {
    throw refusal{path.string() + " is of another version of pgflume: " + remedy};
  }
  return *module;
}

}  // namespace

void load_arrow_encoder(dump_options& options, char* const* argv) {
  options.arrow.make_encoder =
      [make = load_arrow_module(argv).make_encoder, format = options.job.each.output.format,
       packing = options.inner_packing](ArrowSchema& schema, byte_sink& sink) {
        return make(format, packing, schema, sink);
      };
}

}  // namespace pgflume::tools
