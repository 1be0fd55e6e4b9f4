tools_sources = files(
  'ending_test.cpp',
  'flags_test.cpp',
  'formats_test.cpp',
  'output_test.cpp',
  'parallel_test.cpp',
  'typed_examples_test.cpp',
)
if has_http_example
  tools_sources += files('http_example_test.cpp')
endif

test('tools',
  executable('tools_tests', tools_sources,
    dependencies: [test_support_dep, pgflume_dep],
    cpp_args: [
      '-DPGFLUME_ROWDUMP="@0@"'.format(rowdump.full_path()),
      '-DPGFLUME_EXAMPLES="@0@"'.format(meson.project_build_root() / 'examples'),
    ],
    cpp_pch: test_pch,
    override_options: test_options),
  depends: [rowdump, examples],
  suite: 'catch',
  timeout: test_timeout)

load_test_sources = files(
  'input_files_test.cpp',
  'input_jsonl_test.cpp',
  'load_ending_test.cpp',
  'load_modes_test.cpp',
  'load_parallel_test.cpp',
  'load_rejects_test.cpp',
  'load_round_trip_test.cpp',
  'load_values_test.cpp',
)

test('rowload',
  executable('rowload_tests', load_test_sources,
    dependencies: [test_support_dep, pgflume_dep],
    cpp_args: [
      '-DPGFLUME_ROWDUMP="@0@"'.format(rowdump.full_path()),
      '-DPGFLUME_ROWLOAD="@0@"'.format(rowload.full_path()),
    ],
    cpp_pch: test_pch,
    override_options: test_options),
  depends: [rowdump, rowload],
  priority: 1,
  suite: 'catch',
  timeout: test_timeout)
