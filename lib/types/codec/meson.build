library_sources += files(
  'arrays.cpp',
  'bytes.cpp',
  'calendar.cpp',
  'decimal.cpp',
  'float_parameters.cpp',
  'floats.cpp',
  'integers.cpp',
  'interval.cpp',
  'parameter_draft.cpp',
  'read_errors.cpp',
  'uuid.cpp',
)
