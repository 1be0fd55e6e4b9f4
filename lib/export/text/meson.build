library_sources += files(
  'file.cpp',
  'plan.cpp',
  'zone_choice.cpp',
)
