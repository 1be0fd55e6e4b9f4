library_sources += files(
  'arrow_result.cpp',
  'c_stream.cpp',
  'file.cpp',
  'parameters.cpp',
  'plan.cpp',
  'statement_reader.cpp',
  'streams.cpp',
)
