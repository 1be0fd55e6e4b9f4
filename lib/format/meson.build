subdir('arrow')

library_sources += files(
  'binary_encoder.cpp',
  'binary_header.cpp',
  'encoder.cpp',
  'failed_ending.cpp',
  'json_columns.cpp',
  'json_text.cpp',
  'jsonl_encoder.cpp',
  'line_style.cpp',
  'render.cpp',
  'render_float.cpp',
  'render_network.cpp',
  'render_time.cpp',
  'row_writer.cpp',
  'scalar_escaper.cpp',
  'text_encoder.cpp',
  'values/container_rule.cpp',
  'values/convert_number.cpp',
  'values/convert_numeric.cpp',
  'values/convert_time.cpp',
  'values/converter.cpp',
  'values/copy_encoder.cpp',
  'values/date_column.cpp',
  'values/date_spelling.cpp',
  'values/moment_spelling.cpp',
  'values/money_rule.cpp',
  'values/number_column.cpp',
  'values/number_spelling.cpp',
  'values/respeller.cpp',
  'values/time_column.cpp',
  'values/value_rule.cpp',
)
vector_sources += files('vector_escaper.cpp')
subdir('input')
library_dependencies += dependency('libhwy', version: '>=1.0.3', include_type: 'system')
