integration_sources = files(
  '../support/allocations.cpp',
  'client/allocation_test.cpp',
  'client/error_test.cpp',
  'client/fetch_test.cpp',
  'client/stop_test.cpp',
  'login.cpp',
  'login_kerberos_test.cpp',
  'login_secrecy_test.cpp',
  'login_test.cpp',
  'login_tls_test.cpp',
  'pgbouncer_test.cpp',
  'server_test.cpp',
)

test('integration',
  executable('integration_tests', integration_sources,
    dependencies: [test_support_dep, pgflume_dep],
    cpp_pch: test_pch,
    override_options: test_options),
  suite: 'catch',
  timeout: test_timeout)
