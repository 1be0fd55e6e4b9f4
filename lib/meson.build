# Each layer adds its own sources and dependencies.
library_sources = []
library_objects = []
vector_sources = []
library_dependencies = [dependency('threads')]
private_includes = include_directories('.')

layers = ['base', 'wire', 'session', 'io', 'types', 'client']
if has_transfer
  layers += ['format', 'files', 'catalog', 'jobs', 'export', 'load']
endif
foreach layer : layers
  subdir(layer)
endforeach

# Where the sources fill their last unity file exactly, Meson 1.0 looks for one object too many.
if get_option('unity') != 'off' and library_sources.length() % get_option('unity_size') == 0
  library_sources += configure_file(output: 'no_code.cpp', command: ['echo'], capture: true)
endif

# With a precompiled header, GCC 12's optimizer warns of faults that are not there, and on Arm it
# crashes in the vector headers.
precompiles = get_option('optimization') in ['0', 'plain'] and host_machine.cpu_family() == 'x86_64'

# Highway includes this source again for every CPU, so a unity build must leave it alone.
if has_transfer
  library_objects += static_library('pgflume_vectors', vector_sources,
    include_directories: [public_includes, private_includes],
    dependencies: library_dependencies,
    gnu_symbol_visibility: 'inlineshidden',
    override_options: ['unity=off'],
    pic: true,
    build_by_default: false).extract_all_objects(recursive: false)
endif

# This tells <pgflume/pgflume.hpp>, and programs, that the library has only the client.
public_args = has_transfer ? [] : ['-DPGFLUME_CLIENT_ONLY']

libpgflume = library('pgflume', library_sources,
  objects: library_objects,
  include_directories: [public_includes, private_includes],
  dependencies: library_dependencies,
  # The library's calls of its own exported functions can then be inlined, and skip the PLT.
  cpp_args: ['-DPGFLUME_PROJECT_VERSION="@0@"'.format(meson.project_version()),
    '-fno-semantic-interposition', '-fno-plt'],
  cpp_pch: precompiles ? ['base/pch/precompiled.hpp'] : [],
  gnu_symbol_visibility: 'inlineshidden',
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'package/exports.map',
  link_depends: 'package/exports.map',
  version: meson.project_version(),
  soversion: 6,  # Goes up with every change that breaks the ABI.
  install: true)

pgflume_dep = declare_dependency(
  link_with: libpgflume,
  compile_args: public_args,
  include_directories: public_includes,
  dependencies: dependency('threads'))
meson.override_dependency('pgflume', pgflume_dep)

# Unit tests and microbenchmarks link the objects, to reach what the shared library hides.
pgflume_internal_dep = declare_dependency(
  link_with: static_library('pgflume_internal',
    objects: libpgflume.extract_all_objects(recursive: true), build_by_default: false),
  compile_args: public_args,
  include_directories: [public_includes, private_includes],
  dependencies: library_dependencies)

subdir('package')
