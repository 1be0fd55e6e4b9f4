library_sources += files(
  'blocking_load.cpp',
  'column_sequences.cpp',
  'field_plans.cpp',
  'load_buffer.cpp',
  'sequence_mover.cpp',
  'table_columns.cpp',
  'table_copy.cpp',
)
