cli11_dep = dependency('CLI11', version: '>=2.1', include_type: 'system')

tools_common_sources = files(
  'common/login.cpp',
  'common/password.cpp',
  'common/program.cpp',
  'common/stop_watcher.cpp',
)

# Parsing arguments takes no time to run, but CLI11 takes long to optimize.
rowdump_options = static_library('rowdump_options', 'rowdump/options.cpp',
  dependencies: [pgflume_dep.partial_dependency(includes: true), cli11_dep],
  override_options: ['optimization=0'])

rowdump = executable('rowdump', tools_common_sources,
  'rowdump/dump.cpp',
  'rowdump/main.cpp',
  'rowdump/query_file.cpp',
  'rowdump/statement_check.cpp',
  link_with: rowdump_options,
  dependencies: pgflume_dep,
  install_rpath: get_option('prefix') / get_option('libdir'),
  install: true)
