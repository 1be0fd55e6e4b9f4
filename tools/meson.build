cli11_dep = dependency('CLI11', version: '>=2.1', include_type: 'system')

tools_common_sources = files(
  'common/console.cpp',
  'common/file_kind.cpp',
  'common/flag_values.cpp',
  'common/login.cpp',
  'common/password.cpp',
  'common/program.cpp',
  'common/progress_bar.cpp',
  'common/report.cpp',
  'common/stop_watcher.cpp',
  'common/units.cpp',
)

# Parsing arguments takes no time to run, but CLI11 takes long to optimize.
rowdump_options = static_library('rowdump_options', 'rowdump/options.cpp',
  dependencies: [pgflume_dep.partial_dependency(includes: true), cli11_dep],
  override_options: ['optimization=0'])

rowdump = executable('rowdump', tools_common_sources,
  'rowdump/advice.cpp',
  'rowdump/combinations.cpp',
  'rowdump/dump.cpp',
  'rowdump/hold.cpp',
  'rowdump/main.cpp',
  'rowdump/query_file.cpp',
  link_with: rowdump_options,
  dependencies: pgflume_dep,
  install_rpath: get_option('prefix') / get_option('libdir'),
  install: true)
