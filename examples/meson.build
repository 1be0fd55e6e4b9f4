example_names = ['bank_service', 'enum_codec', 'etl', 'three_modes']
if has_transfer
  example_names += ['backfill', 'copy_table', 'minimal_rowdump', 'nightly']
endif

examples = []
foreach name : example_names
  examples += executable(name, name + '.cpp', dependencies: pgflume_dep)
endforeach

has_http_example = has_transfer and cpp.has_header('boost/beast/version.hpp')
if has_http_example
  examples += executable('http_server', 'http_server.cpp',
    dependencies: [pgflume_dep, dependency('threads')])
endif
