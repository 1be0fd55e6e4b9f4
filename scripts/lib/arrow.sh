# shellcheck shell=bash
# Apache Arrow from conda-forge, since Debian 12 has none. Source this file.

# shellcheck disable=SC2034  # The scripts that source this file use it.
arrow_test_packages=(pyarrow python-duckdb pandas polars)
# What builds and runs the Python package.
# shellcheck disable=SC2034
python_packages=(libadbc-driver-manager adbc-driver-manager meson-python pip)

# create_arrow_prefix DIRECTORY [PACKAGE...]: Arrow's C++ libraries and those packages, unless they
# are already there. Prints only to standard error.
create_arrow_prefix() {
  local prefix=$1 packages=('libarrow>=21' libparquet "${@:2}") action=create name missing=()
  for name in "${packages[@]}"; do
    compgen -G "$prefix/conda-meta/${name%%[>=]*}-[0-9]*.json" >/dev/null || missing+=("$name")
  done
  ((${#missing[@]} > 0)) || return 0
  if ! command -v micromamba >/dev/null; then
    echo 'Arrow comes from conda-forge, which takes micromamba: install that first. If this' >&2
    echo "system has Arrow's C++ libraries, Meson's -Darrow=enabled is enough." >&2
    return 1
  fi
  [[ ! -d $prefix/conda-meta ]] || action=install
  echo "Installing from conda-forge, into $prefix: ${missing[*]}" >&2
  micromamba "$action" -y -q -p "$prefix" --override-channels -c conda-forge "${packages[@]}" >&2
}
