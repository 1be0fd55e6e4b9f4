# This release has no Meson build of its own. Only the part that dispatches at run time is built.
project('highway', 'cpp', version: '1.0.3', license: 'Apache-2.0',
  default_options: ['warning_level=0', 'werror=false'])

hwy_dep = declare_dependency(
  link_with: static_library('hwy',
    'hwy/aligned_allocator.cc', 'hwy/per_target.cc', 'hwy/print.cc', 'hwy/targets.cc',
    cpp_args: '-DHWY_STATIC_DEFINE',
    gnu_symbol_visibility: 'inlineshidden'),
  compile_args: '-DHWY_STATIC_DEFINE',
  include_directories: include_directories('.', is_system: true))
