integration_sources = files(
  'server_test.cpp',
)

test('integration',
  executable('integration_tests', integration_sources,
    dependencies: [test_support_dep, pgflume_dep],
    cpp_pch: test_pch,
    override_options: test_options),
  suite: 'catch',
  timeout: test_timeout)
