# A program that loads the module takes `arrow_loader_dep`, `arrow_rpath` as its `build_rpath`, and
# `arrow_install_rpath`. Turning Arrow on or off recompiles only this folder.
arrow_rpath = is_variable('arrow_module') ? arrow_lib : ''
arrow_install_rpath = get_option('prefix') / get_option('libdir')
arrow_link_args = []
system_openssl_dir = ''

# A process holds one library of each name, and a prefix's Arrow may need its own newer libstdc++,
# libgcc_s and OpenSSL. So the program finds those there when it starts. A RUNPATH serves only the
# libraries that the program itself names, which leaves libpq and Kerberos the system's.
if arrow_rpath != ''
  arrow_install_rpath += ':' + arrow_rpath
  arrow_link_args += '-Wl,--enable-new-dtags'
  if import('fs').exists(arrow_lib / 'libssl.so.3')
    arrow_link_args += '-Wl,--push-state,--no-as-needed,-lssl,-lcrypto,--pop-state'
    asked = cpp.run('''
      #include <cstdio>
      #include <openssl/x509.h>
      int main() { std::puts(X509_get_default_cert_area()); }''',
      dependencies: dependency('openssl'),
      name: 'the folder of OpenSSL')
    assert(asked.compiled() and asked.returncode() == 0, 'cannot ask OpenSSL for its folder')
    system_openssl_dir = asked.stdout().strip()
  endif
endif

arrow_loader_dep = declare_dependency(
  link_with: static_library('arrow_loader', 'loader.cpp', 'openssl_paths.cpp',
    include_directories: '..',
    dependencies: pgflume_dep.partial_dependency(includes: true),
    cpp_args: [
      '-DPGFLUME_PROGRAM_DIR="@0@"'.format(get_option('prefix') / get_option('bindir')),
      '-DPGFLUME_MODULE_DIR="@0@"'.format(module_dir),
      '-DPGFLUME_OPENSSL_DIR="@0@"'.format(system_openssl_dir),
    ]),
  link_args: arrow_link_args,
  dependencies: dependency('dl'))
