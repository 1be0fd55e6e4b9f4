library_sources += files(
  'blocking_load.cpp',
  'field_plans.cpp',
  'load_buffer.cpp',
  'table_columns.cpp',
  'table_copy.cpp',
)
