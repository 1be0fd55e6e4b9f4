library_sources += files(
  'machine.cpp',
  'replies.cpp',
  'request.cpp',
  'settings.cpp',
  'verdict.cpp',
)
