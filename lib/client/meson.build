library_sources += files(
  'batch_range.cpp',
  'connection.cpp',
  'result.cpp',
  'running_query.cpp',
)
