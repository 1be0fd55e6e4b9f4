# What needs Python is in python/tests, for scripts/test-python.
if is_variable('adbc_driver')
  test('adbc',
    executable('adbc_tests', 'handles_test.cpp',
      dependencies: [test_support_dep, adbc_header_dep],
      link_with: adbc_driver,
      cpp_pch: test_pch,
      override_options: test_options),
    suite: 'catch',
    timeout: test_timeout)
endif
