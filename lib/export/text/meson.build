library_sources += files(
  'calls.cpp',
  'file.cpp',
  'plan.cpp',
)
