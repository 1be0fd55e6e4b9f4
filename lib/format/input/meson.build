library_sources += files(
  'binary_reader.cpp',
  'block_reader.cpp',
  'column_names.cpp',
  'delimited_reader.cpp',
  'file_sample.cpp',
  'file_shape.cpp',
  'header_search.cpp',
  'input_window.cpp',
  'open_records.cpp',
  'scalar_marker.cpp',
  'splitter.cpp',
  'text_encoding.cpp',
  'vector_marker.cpp',
)
library_dependencies += dependency('iconv')
