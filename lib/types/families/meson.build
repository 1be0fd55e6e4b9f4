library_sources += files(
  'boolean.cpp',
  'bytes.cpp',
  'floats.cpp',
  'integers.cpp',
  'network.cpp',
  'numeric.cpp',
  'strings.cpp',
  'times.cpp',
)
