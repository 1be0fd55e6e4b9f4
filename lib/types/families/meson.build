library_sources += files(
  'boolean.cpp',
  'bytes.cpp',
  'floats.cpp',
  'integers.cpp',
  'interval_input.cpp',
  'network.cpp',
  'network_input.cpp',
  'numeric.cpp',
  'strings.cpp',
  'times.cpp',
)
