library_sources += files(
  'computed_columns.cpp',
  'constant_columns.cpp',
  'table_writer.cpp',
  'truncation.cpp',
)
subdir('merge')
subdir('rejects')
subdir('sync')
