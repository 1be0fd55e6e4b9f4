library_sources += files(
  'binary_encoder.cpp',
  'encoder.cpp',
  'failed_ending.cpp',
  'jsonl_encoder.cpp',
  'line_style.cpp',
  'printing_encoder.cpp',
  'row_writer.cpp',
  'scalar_escaper.cpp',
  'text_encoder.cpp',
)
