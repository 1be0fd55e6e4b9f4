library_sources += files(
  'bits.cpp',
  'bytes.cpp',
  'floats.cpp',
  'geometry.cpp',
  'hstore.cpp',
  'network.cpp',
  'numbers.cpp',
  'pgvector.cpp',
  'strings.cpp',
  'text_search.cpp',
  'times.cpp',
)
