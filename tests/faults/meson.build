faults_sources = files(
  'cut_test.cpp',
  'disk_test.cpp',
  'drivers.cpp',
  'fixture.cpp',
  'memory.cpp',
  'memory_test.cpp',
  'outage_test.cpp',
  'program_test.cpp',
  'script_test.cpp',
  'soak_test.cpp',
  'timeout_test.cpp',
)

failing_new = shared_module('failing_new', 'memory.cpp', 'preload.cpp',
  include_directories: test_includes)

test('faults',
  executable('faults_tests', faults_sources,
    dependencies: [test_support_dep, pgflume_dep],
    include_directories: '../../lib',
    cpp_args: [
      '-DPGFLUME_ROWDUMP="@0@"'.format(rowdump.full_path()),
      '-DPGFLUME_ROWLOAD="@0@"'.format(rowload.full_path()),
      '-DPGFLUME_FAILING_NEW="@0@"'.format(failing_new.full_path()),
    ],
    cpp_pch: test_pch,
    override_options: test_options),
  depends: [rowdump, rowload, failing_new],
  priority: 2,  # The longest start first.
  suite: 'catch',
  timeout: test_timeout)
