library_sources += files(
  'binary_reader.cpp',
  'block_reader.cpp',
  'column_names.cpp',
  'delimited_reader.cpp',
  'file_sample.cpp',
  'file_shape.cpp',
  'header_search.cpp',
  'input_window.cpp',
  'json_scanner.cpp',
  'json_values.cpp',
  'jsonl_reader.cpp',
  'jsonl_sample.cpp',
  'open_records.cpp',
  'scalar_marker.cpp',
  'splitter.cpp',
  'tab_format.cpp',
  'text_encoding.cpp',
)
vector_sources += files('vector_marker.cpp')
library_dependencies += dependency('iconv')
