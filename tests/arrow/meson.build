# The library's streams need no Arrow, so their tests are among the integration tests.
if is_variable('arrow_module')
  test('arrow', find_program(arrow_prefix == '' ? 'python3' : arrow_prefix / 'bin/python3', required: false, disabler: true),
    args: ['-B', '-m', 'unittest', 'discover', '-v', '-s', meson.current_source_dir(), '-p', '*_test.py'],
    env: {'PGFLUME_ROWDUMP': rowdump.full_path(), 'PGFLUME_ROWLOAD': rowload.full_path(),
      'PGFLUME_BUILD': meson.project_build_root()},
    depends: [rowdump, rowload, arrow_module],
    timeout: test_timeout)
endif
