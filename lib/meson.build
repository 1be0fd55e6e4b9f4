# Each layer adds its own sources and dependencies.
library_sources = []
library_dependencies = [dependency('threads')]
private_includes = include_directories('.')

foreach layer : ['base', 'wire', 'codec', 'session', 'io', 'client', 'format', 'transfer']
  subdir(layer)
  if layer == 'client'
    client_sources = library_sources
  endif
endforeach

# With a precompiled header, GCC 12's optimizer warns of faults that are not there, and on Arm it
# crashes in the vector headers.
precompiles = get_option('optimization') in ['0', 'plain'] and host_machine.cpu_family() == 'x86_64'

libpgflume = library('pgflume', library_sources,
  include_directories: [public_includes, private_includes],
  dependencies: library_dependencies,
  cpp_args: '-DPGFLUME_PROJECT_VERSION="@0@"'.format(meson.project_version()),
  cpp_pch: precompiles ? ['base/pch/precompiled.hpp'] : [],
  gnu_symbol_visibility: 'inlineshidden',
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'package/exports.map',
  link_depends: 'package/exports.map',
  version: meson.project_version(),
  install: true)

pgflume_dep = declare_dependency(
  link_with: libpgflume,
  include_directories: public_includes,
  dependencies: dependency('threads'))
meson.override_dependency('pgflume', pgflume_dep)

# Unit tests and microbenchmarks link the objects, to reach what the shared library hides.
pgflume_internal_dep = declare_dependency(
  link_with: static_library('pgflume_internal',
    objects: libpgflume.extract_all_objects(recursive: false), build_by_default: false),
  include_directories: [public_includes, private_includes],
  dependencies: library_dependencies)

# The layers up to the client, which compile in a quarter of the time.
pgflume_client_dep = declare_dependency(
  link_with: static_library('pgflume_client',
    objects: libpgflume.extract_objects(client_sources), build_by_default: false),
  include_directories: public_includes,
  dependencies: library_dependencies)

subdir('package')
