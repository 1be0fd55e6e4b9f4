# shellcheck shell=bash
# Meson, for the scripts. Source this file.

source_root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")

# configure DIRECTORY OPTION...: sets a build directory up, or brings its options up to date.
# Silent unless it fails.
configure() {
  local directory=$1 log
  local command=(meson setup "$directory" "$source_root")
  [[ ! -e $directory/build.ninja ]] || command=(meson configure "$directory")
  if ! log=$("${command[@]}" "${@:2}" 2>&1); then
    echo "$log" >&2
    return 1
  fi
}

# compile DIRECTORY [TARGET...]. Prints only to standard error.
compile() { ninja -C "$1" -j "${PGFLUME_JOBS:-$(nproc)}" "${@:2}" >&2; }

# Prints the comment that opens the running script.
usage() { sed -n '1d; /^#/!q; s/^# \?//p' "$0"; }
