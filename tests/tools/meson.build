tools_sources = files(
)

if tools_sources.length() > 0
  test('tools',
    executable('tools_tests', tools_sources,
      dependencies: [test_support_dep, pgflume_dep],
      cpp_args: '-DPGFLUME_ROWDUMP="@0@"'.format(rowdump.full_path()),
      cpp_pch: test_pch,
      override_options: test_options),
    depends: rowdump,
    suite: 'catch',
    timeout: test_timeout)
endif
