library_sources += files(
  'c_stream.cpp',
  'cursor.cpp',
  'files.cpp',
  'plan.cpp',
  'streams.cpp',
  'table_batches.cpp',
)
