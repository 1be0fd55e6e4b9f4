examples = []
foreach name : ['bank_service', 'copy_table', 'enum_codec', 'etl', 'minimal_rowdump', 'nightly', 'three_modes']
  examples += executable(name, name + '.cpp', dependencies: pgflume_dep)
endforeach

has_http_example = cpp.has_header('boost/beast/version.hpp')
if has_http_example
  examples += executable('http_server', 'http_server.cpp',
    dependencies: [pgflume_dep, dependency('threads')])
endif
