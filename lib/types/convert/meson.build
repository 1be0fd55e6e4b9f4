library_sources += files(
  'convert_number.cpp',
  'convert_numeric.cpp',
  'convert_time.cpp',
  'converter.cpp',
)
