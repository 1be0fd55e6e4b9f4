// A file that appears under its name only once it is whole.
#pragma once

#include <sys/stat.h>

#include <filesystem>

#include "base/file_descriptor.hpp"

namespace pgflume::files {

/// Waits until the disk has what was written. It does nothing for a pipe or a device.
void sync_to_disk(int descriptor);

/// A regular file in the making, in its target's directory. Failures throw `std::system_error`.
class staged_file {
 public:
  /// An unnamed file vanishes even if the process is killed, but not every file system has them.
  enum class naming { unnamed_if_possible, hidden_name };

  /// `target` is no symbolic link. If it exists, it must be writable.
  explicit staged_file(std::filesystem::path target, naming way = naming::unnamed_if_possible);
  ~staged_file();

  int descriptor() const noexcept { return file_.number(); }

  /// Syncs the file, and gives it a visible name beside the target, which outlasts a crash and this
  /// object.
  void keep();
  /// Undoes `keep()`, so that the file goes with this object.
  void stop_keeping() noexcept { is_kept_ = false; }
  bool is_kept() const noexcept { return is_kept_; }
  const std::filesystem::path& interim_name() const noexcept { return interim_name_; }

  /// Syncs, closes and replaces the target in one step.
  void publish();

 private:
  void open_unnamed(mode_t mode);
  void copy_permissions_of_target();
  void take_name(std::filesystem::path name);

  std::filesystem::path target_;
  std::filesystem::path interim_name_;  ///< Empty while the file has none.
  bool is_kept_ = false;
  file_descriptor file_;
};

}  // namespace pgflume::files
