project('pgflume', 'cpp',
  version: '0.3.0',
  license: 'MIT',
  meson_version: '>=1.0.0',
  default_options: ['cpp_std=c++20', 'buildtype=release', 'warning_level=3', 'unity_size=16'])

cpp = meson.get_compiler('cpp')
public_includes = include_directories('include')

has_transfer = get_option('transfer') == 'enabled'
foreach option, is_requested : {
  'tools': get_option('tools') == 'true',
  'arrow': get_option('arrow').enabled(),
  'adbc': get_option('adbc').enabled(),
  'python': get_option('python'),
}
  if is_requested and not has_transfer
    error('-D@0@ needs the transfer half of the library: leave out either it or -Dtransfer=disabled'.format(option))
  endif
endforeach

subdir('lib')

if has_transfer and get_option('tools') != 'false'
  subdir('tools')
endif
if has_transfer and not get_option('adbc').disabled()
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
