project('pgflume', 'cpp',
  version: '0.2.0',
  license: 'MIT',
  meson_version: '>=1.0.0',
  default_options: ['cpp_std=c++20', 'buildtype=release', 'warning_level=3', 'unity_size=16'])

cpp = meson.get_compiler('cpp')
public_includes = include_directories('include')

subdir('lib')
install_subdir('include/pgflume', install_dir: get_option('includedir'))

if get_option('tools')
  subdir('tools')
endif
if not get_option('adbc').disabled()
  subdir('adbc')
endif
if get_option('python')
  subdir('python')
endif
# The tests run the examples.
if get_option('examples') or get_option('tests')
  subdir('examples')
endif
if get_option('tests')
  subdir('tests')
endif
if get_option('benchmarks')
  subdir('benchmarks')
endif
