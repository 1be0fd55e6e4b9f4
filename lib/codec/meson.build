library_sources += files('sql_type_name.cpp')
library_sources += files(
  'array_text.cpp',
  'arrays.cpp',
  'floats.cpp',
  'integers.cpp',
  'parameter_draft.cpp',
  'read_errors.cpp',
)
library_sources += files(
  'bytes.cpp',
  'calendar.cpp',
  'decimal.cpp',
  'decimal_binary.cpp',
  'fixed_width.cpp',
  'interval.cpp',
  'uuid.cpp',
)
