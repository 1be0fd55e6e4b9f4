library_sources += files(
  'binary_encoder.cpp',
  'binary_header.cpp',
  'encoder.cpp',
  'json_columns.cpp',
  'json_text.cpp',
  'jsonl_encoder.cpp',
  'line_style.cpp',
  'render.cpp',
  'render_float.cpp',
  'render_time.cpp',
  'row_writer.cpp',
  'scalar_escaper.cpp',
  'text_encoder.cpp',
  'vector_escaper.cpp',
)
library_dependencies += dependency('libhwy', version: '>=1.0.3', include_type: 'system')
