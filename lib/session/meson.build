library_sources += files(
  'field_pieces.cpp',
  'machine.cpp',
  'pipeline.cpp',
  'recent_columns.cpp',
  'replies.cpp',
  'request.cpp',
  'settings.cpp',
  'sql_shape.cpp',
  'verdict.cpp',
)
