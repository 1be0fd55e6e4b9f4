library_sources += files(
  'backslash_signs.cpp',
  'binary_reader.cpp',
  'block_reader.cpp',
  'column_names.cpp',
  'delimited_reader.cpp',
  'dialect_choice.cpp',
  'file_sample.cpp',
  'file_shape.cpp',
  'header_search.cpp',
  'input_window.cpp',
  'json_scanner.cpp',
  'json_values.cpp',
  'jsonl_reader.cpp',
  'open_records.cpp',
  'scalar_marker.cpp',
  'splitter.cpp',
  'text_encoding.cpp',
)
vector_sources += files('vector_marker.cpp')
library_dependencies += dependency('iconv')
