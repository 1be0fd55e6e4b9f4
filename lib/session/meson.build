library_sources += files(
  'machine.cpp',
  'replies.cpp',
  'request.cpp',
  'settings.cpp',
  'sql_shape.cpp',
  'verdict.cpp',
)
