library_sources += files(
  'arrays.cpp',
  'bytes.cpp',
  'calendar.cpp',
  'decimal.cpp',
  'inet.cpp',
  'interval.cpp',
  'numbers.cpp',
  'parameter_draft.cpp',
  'parameter_forms.cpp',
  'read_errors.cpp',
  'tuples.cpp',
  'user_types.cpp',
)
