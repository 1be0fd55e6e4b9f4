# shellcheck shell=bash
# The record of the shared library's ABI, on x86-64 with GCC. Source this file.

abi_record=$(realpath -m "$(dirname "${BASH_SOURCE[0]}")/../../tests/install/libpgflume.abi.xz")

# describe_abi PREFIX: the exported symbols, and the layouts of the types in the installed headers.
describe_abi() {
  abidw --headers-dir "$1/include" --drop-private-types --exported-interfaces-only \
    --drop-undefined-syms --no-corpus-path --no-comp-dir-path --no-show-locs --no-elf-needed \
    "$1/lib/libpgflume.so"
}

soname_in() { sed -n "1s/.* soname='\([^']*\)'.*/\1/p"; }

# record_abi PREFIX: refuses a break under the soname that the record has.
record_abi() {
  if ! compare_abi "$1" && [[ $(soname_in <built.abi) == "$(soname_in <recorded.abi)" ]]; then
    echo 'The ABI has changed, so first raise soversion in lib/meson.build, and commit that.'
    return 1
  fi
  xz <built.abi >"$abi_record"
}

# compare_abi PREFIX [SED_SCRIPT]: only additions pass, under the record's soname. The script edits
# the record first. Leaves both descriptions in the current directory.
compare_abi() {
  xz -dc "$abi_record" | sed "${2:-}" >recorded.abi || return
  [[ -s built.abi ]] || describe_abi "$1" >built.abi || return
  abidiff --no-added-syms --no-default-suppression recorded.abi built.abi
}

abi_break_is_seen() {
  local change status
  for change in "1s/soname='/&x/" 's/_ZN7pgflume7versionEv/_ZN7pgflume7removedEv/g' \
    "s/\(name='summary' size-in-bits='\)/\11/" \
    "/class-decl name='byte_source'/,/<.class-decl>/s/vtable-offset='2'/vtable-offset='3'/"; do
    status=0
    compare_abi "$1" "$change" >/dev/null || status=$?
    # 1 and 2 are abidiff's own failures.
    ((status >= 4 && status % 4 == 0)) || { echo "abidiff gave $status after $change" && return 1; }
  done
}
