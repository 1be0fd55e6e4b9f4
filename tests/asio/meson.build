asio_sources = files(
  'both_pools_test.cpp',
  'cache_test.cpp',
  'convention_test.cpp',
  'cursor_test.cpp',
  'drivers.cpp',
  'huge_value_test.cpp',
  'interruption_test.cpp',
  'listener_test.cpp',
  'load_test.cpp',
  'loop_test.cpp',
  'operations.cpp',
  'pipeline_test.cpp',
  'pool_test.cpp',
  'shared_cases_test.cpp',
  'thread_test.cpp',
  'trace_test.cpp',
  'transact_test.cpp',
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
