library_sources += files(
  'arrow_result.cpp',
  'c_stream.cpp',
  'file.cpp',
  'known_selects.cpp',
  'parameters.cpp',
  'plan.cpp',
  'statement_reader.cpp',
  'streams.cpp',
)
