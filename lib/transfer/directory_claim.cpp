#include "transfer/directory_claim.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <cstdint>

#include <pgflume/error.hpp>

#include "transfer/directory_names.hpp"
#include "transfer/manifest.hpp"

namespace pgflume::transfer {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view claim_prefix = ".export-";

// FNV-1a, which unlike std::hash is the same on every machine.
std::uint64_t digest(std::string_view text) {
  std::uint64_t value = 0xcbf29ce484222325;
  for (const char byte : text) value = (value ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return value;
}

[[noreturn]] void refuse(const fs::path& directory, const std::string& reason) {
  throw usage_error{"cannot export to \"" + directory.string() + "\": " + reason};
}

// A file that rules out the export whose claims start with `ours`, or nothing.
std::string find_stranger(const fs::path& directory, const std::string& ours) {
  std::string unexplained;
  bool is_claimed = false;
  for (std::string& name : directory_names(directory)) {
    if (name.starts_with(ours)) {
      is_claimed = true;
    } else if (name.starts_with(claim_prefix)) {
      return name;
    } else if (name != "lost+found") {
      unexplained = std::move(name);
    }
  }
  return is_claimed ? "" : unexplained;
}

void check_has_no_stranger(const fs::path& directory, const std::string& ours) {
  // A listing may miss the claim that another share is just making, and yet show its files.
  if (find_stranger(directory, ours).empty()) return;
  if (const std::string name = find_stranger(directory, ours); !name.empty()) {
    refuse(directory, "it holds \"" + name +
                          "\", which is not of this export. Give an empty or new directory, and "
                          "all shares the same snapshot, tables, options and session settings");
  }
}

}  // namespace

directory_claim::directory_claim(const fs::path& directory, std::string_view identity,
                                 table_part share) {
  const std::string ours = std::string{claim_prefix} + std::to_string(digest(identity)) + '-';
  const std::string label = "share " + std::to_string(share.number);
  path_ = path_in(directory, ours + std::to_string(share.number));
  try {
    fs::create_directories(directory);
    check_has_no_stranger(directory, ours);
    file_ = file_descriptor{checked(::open(path_.c_str(), O_CREAT | O_RDWR | O_CLOEXEC, 0666))};
    // Any other failure means a file system without locks.
    if (::flock(file_.number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      refuse(directory, "another process is writing " + label + " there");
    }
    if (fs::exists(path_in(directory, manifest_name(share)))) {
      refuse(directory, label + " is there already, and complete");
    }
    try {
      check_has_no_stranger(directory, ours);  // Another export may have come at the same time.
    } catch (...) {
      ::unlink(path_.c_str());
      throw;
    }
  } catch (const std::system_error& cause) {
    throw file_error{"cannot export to \"" + directory.string() + '"', cause.code()};
  }
}

directory_claim::~directory_claim() {
  if (!is_kept_) ::unlink(path_.c_str());
}

}  // namespace pgflume::transfer
