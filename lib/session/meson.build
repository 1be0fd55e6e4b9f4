library_sources += files(
  'commit_point.cpp',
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
