catch_dep = dependency('catch2-with-main', required: false, allow_fallback: false)
if not catch_dep.found()
  catch_dep = dependency('catch2', version: '<3', required: false, allow_fallback: false)
endif
if not catch_dep.found()
  catch_dep = dependency('catch2-with-main')
endif
catch_version = '-DPGFLUME_CATCH_VERSION=' + catch_dep.version().split('.')[0]

test_support_sources = files(
  'catch_main.cpp',
  'daemon.cpp',
  'files.cpp',
  'kerberos.cpp',
  'pgbouncer.cpp',
  'process.cpp',
  'proxy.cpp',
  'server.cpp',
)

test_support_dep = declare_dependency(
  link_with: static_library('test_support', test_support_sources,
    include_directories: test_includes,
    cpp_args: [catch_version, '-DPGFLUME_SOURCE_ROOT="@0@"'.format(meson.project_source_root())],
    dependencies: catch_dep,
    override_options: test_options),
  include_directories: test_includes,
  compile_args: catch_version,
  dependencies: [catch_dep, dependency('threads')])
