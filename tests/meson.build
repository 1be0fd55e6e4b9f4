test_includes = include_directories('.')
# Tests take far longer to compile than to run. The library keeps the build's own optimization.
test_options = ['optimization=0', 'unity=' + (get_option('b_pch') ? 'on' : 'off')]
test_pch = '../support/precompiled.hpp'
test_timeout = 900

subdir('support')
subdir('unit')
subdir('integration')
subdir('asio')
subdir('tools')
subdir('faults')
subdir('fuzz')
subdir('arrow')
subdir('checks')
