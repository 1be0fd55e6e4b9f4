test_includes = include_directories('.')
# Tests take far longer to compile than to run. The library keeps the build's own optimization.
test_options = ['optimization=0', 'unity=' + (get_option('b_pch') ? 'on' : 'off')]
test_pch = '../support/precompiled.hpp'
test_timeout = 2400
program_paths = [
  '-DPGFLUME_ROWDUMP="@0@"'.format(rowdump.full_path()),
  '-DPGFLUME_ROWLOAD="@0@"'.format(rowload.full_path()),
]

subdir('support')
subdir('unit')
subdir('integration')
subdir('asio')
subdir('tools')

load_suites = {}
foreach name : ['input', 'load', 'refresh', 'upsert', 'values']
  subdir(name)
  test(name,
    executable(name + '_tests', load_suites[name],
      dependencies: [test_support_dep, pgflume_dep],
      cpp_args: program_paths,
      cpp_pch: 'support/precompiled.hpp',
      override_options: test_options),
    depends: [rowdump, rowload],
    priority: 1,
    suite: 'catch',
    timeout: test_timeout)
endforeach

subdir('faults')
subdir('fuzz')
subdir('arrow')
subdir('adbc')
subdir('checks')
