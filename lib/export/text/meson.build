library_sources += files(
  'file.cpp',
  'plan.cpp',
  'wrapping_sql.cpp',
)
