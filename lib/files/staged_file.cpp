// Makes a file out of sight, and then puts it in its target's place with the target's permissions.
#include "files/staged_file.hpp"

#include <fcntl.h>
#include <sys/xattr.h>

#include <cstdio>
#include <random>
#include <string>
#include <vector>

namespace pgflume::files {
namespace {

namespace fs = std::filesystem;

std::string random_digits() {
  std::random_device random;
  return std::to_string(random()) + '-' + std::to_string(random());
}

fs::path random_name_beside(const fs::path& target) {
  return target.parent_path() / (".pgflume-" + random_digits() + ".tmp");
}

// Makes the names in a directory outlast a crash, where the directory can be opened.
void sync_names_in(const fs::path& parent) noexcept {
  const file_descriptor directory{::open(parent.c_str(), O_RDONLY | O_CLOEXEC)};
  if (directory.is_open()) ::fsync(directory.number());
}

std::string path_in_proc(int descriptor) { return "/proc/self/fd/" + std::to_string(descriptor); }

// With an access list, the mode's group bits are only its mask: alone they could grant too much.
void copy_access_list(const fs::path& from, int to) {
  constexpr const char* attribute = "system.posix_acl_access";
  std::vector<char> list(std::size_t{64} << 10);
  const ssize_t size = ::getxattr(from.c_str(), attribute, list.data(), list.size());
  if (size > 0) {
    checked(::fsetxattr(to, attribute, list.data(), static_cast<std::size_t>(size), 0));
  } else {
    ::fremovexattr(to, attribute);  // The directory may have passed one on.
  }
}

}  // namespace

void sync_to_disk(int descriptor) {
  while (::fsync(descriptor) != 0 && errno != EINVAL) {
    if (errno != EINTR) checked(-1);
  }
}

staged_file::staged_file(fs::path target, naming way) : target_(std::move(target)) {
  // A rename would replace even a file that its owner made read-only.
  const bool replaces = ::faccessat(AT_FDCWD, target_.c_str(), W_OK, AT_EACCESS) == 0;
  if (!replaces && errno != ENOENT) checked(-1);

  const mode_t mode = replaces ? 0600 : 0666;
  if (way == naming::unnamed_if_possible) open_unnamed(mode);
  if (file_.is_open()) return;
  fs::path name = random_name_beside(target_);
  file_ =
      file_descriptor{checked(::open(name.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode))};
  interim_name_ = std::move(name);
}

staged_file::~staged_file() {
  if (!interim_name_.empty() && !is_kept_) ::unlink(interim_name_.c_str());
}

void staged_file::open_unnamed(mode_t mode) {
  file_descriptor file{
      ::open(target_.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode)};
  // An unnamed file can get a name later only through /proc.
  if (file.is_open() && ::access(path_in_proc(file.number()).c_str(), F_OK) == 0) {
    file_ = std::move(file);
  }
}

void staged_file::copy_permissions_of_target() {
  struct stat old {};
  if (::stat(target_.c_str(), &old) != 0) return;
  const bool has_same_group = ::fchown(descriptor(), old.st_uid, old.st_gid) == 0 ||
                              ::fchown(descriptor(), static_cast<uid_t>(-1), old.st_gid) == 0;
  copy_access_list(target_, descriptor());
  // Another group gets no more than everyone had.
  const mode_t group_bits = has_same_group ? S_IRWXG : (old.st_mode & S_IRWXO) << 3;
  // This fails on file systems without modes, and otherwise leaves the file private.
  ::fchmod(descriptor(), old.st_mode & (S_IRWXU | group_bits | S_IRWXO));
}

void staged_file::take_name(fs::path name) {
  if (interim_name_.empty()) {
    const std::string source = path_in_proc(descriptor());
    checked(::linkat(AT_FDCWD, source.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW));
  } else {
    checked(::rename(interim_name_.c_str(), name.c_str()));
  }
  interim_name_ = std::move(name);
}

void staged_file::keep() {
  // The target's name is left out where the whole would be too long for the file system.
  constexpr std::size_t longest_start = 200;
  const std::string start = target_.filename().string();
  const fs::path parent = target_.parent_path();
  sync_to_disk(descriptor());
  take_name(parent /
            ((start.size() > longest_start ? "pgflume" : start) + ".pending-" + random_digits()));
  sync_names_in(parent);
  is_kept_ = true;
}

void staged_file::publish() {
  copy_permissions_of_target();
  sync_to_disk(descriptor());
  // A link cannot replace a file, so it too goes by way of a hidden name.
  if (interim_name_.empty()) take_name(random_name_beside(target_));
  const fs::path parent = target_.parent_path();  // Nothing may throw after the rename.
  file_.close();
  checked(::rename(interim_name_.c_str(), target_.c_str()));
  interim_name_.clear();
  is_kept_ = false;
  sync_names_in(parent);
}

}  // namespace pgflume::files
