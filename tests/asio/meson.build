asio_sources = files(
  'convention_test.cpp',
  'drivers.cpp',
  'interruption_test.cpp',
  'load_test.cpp',
  'loop_test.cpp',
  'operations.cpp',
  'pool_test.cpp',
  'shared_cases_test.cpp',
  'thread_test.cpp',
)

test('asio',
  executable('asio_tests', asio_sources,
    dependencies: [test_support_dep, pgflume_dep],
    # GCC warns that ThreadSanitizer does not see Asio's fences.
    cpp_args: get_option('b_sanitize') == 'thread' ? cpp.get_supported_arguments('-Wno-tsan') : [],
    cpp_pch: 'pch/precompiled.hpp',
    override_options: test_options),
  suite: 'catch',
  timeout: test_timeout)
