unit_sources = files(
  'support/process_test.cpp',
)

test('unit',
  executable('unit_tests', unit_sources,
    dependencies: [test_support_dep, pgflume_internal_dep],
    cpp_pch: test_pch,
    override_options: test_options),
  suite: 'catch',
  timeout: test_timeout)
