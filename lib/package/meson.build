# These headers declare the transfer half, and would not link without it.
transfer_headers = import('fs').read('transfer-headers.txt').split()
install_subdir(meson.project_source_root() / 'include/pgflume',
  exclude_files: has_transfer ? [] : transfer_headers,
  install_dir: get_option('includedir'))

# Meson's own CMake module would make every build need CMake.
is_static = get_option('default_library') == 'static'
cmake_values = {
  'VERSION': meson.project_version(),
  'KIND': is_static ? 'STATIC' : 'SHARED',
  'FILE': is_static ? 'libpgflume.a' : 'libpgflume.so.' + meson.project_version(),
  'PRIVATE_MODULES': 'libpq openssl' + (has_transfer ? ' libhwy libisal libzstd' : ''),
  'OPTIONS': ';'.join(public_args),
  'LIBDIR': get_option('prefix') / get_option('libdir'),
  'INCLUDEDIR': get_option('prefix') / get_option('includedir'),
}
foreach name : ['pgflumeConfig.cmake', 'pgflumeConfigVersion.cmake']
  configure_file(input: name + '.in', output: name,
    format: 'cmake@',
    configuration: cmake_values,
    install_tag: 'devel',
    install_dir: get_option('libdir') / 'cmake/pgflume')
endforeach

import('pkgconfig').generate(libpgflume,
  extra_cflags: public_args,
  description: 'Streams rows out of and into PostgreSQL')
