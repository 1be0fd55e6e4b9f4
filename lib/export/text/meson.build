library_sources += files(
  'file.cpp',
  'plan.cpp',
)
