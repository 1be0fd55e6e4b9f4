library_sources += files(
  'machine.cpp',
  'pipeline.cpp',
  'replies.cpp',
  'request.cpp',
  'settings.cpp',
  'sql_shape.cpp',
  'verdict.cpp',
)
