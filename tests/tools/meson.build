tools_sources = files(
  'ending_test.cpp',
  'exactness_test.cpp',
  'failed_dump_test.cpp',
  'flags_test.cpp',
  'formats_test.cpp',
  'output_test.cpp',
  'parallel_test.cpp',
  'safe_defaults_test.cpp',
  'tutorial_test.cpp',
  'typed_examples_test.cpp',
)
if has_http_example
  tools_sources += files('http_example_test.cpp')
endif

test('tools',
  executable('tools_tests', tools_sources,
    dependencies: [test_support_dep, pgflume_dep],
    cpp_args: program_paths + [
      '-DPGFLUME_EXAMPLES="@0@"'.format(meson.project_build_root() / 'examples'),
    ],
    cpp_pch: test_pch,
    override_options: test_options),
  depends: [rowdump, rowload, examples],
  suite: 'catch',
  timeout: test_timeout)
