library_sources += files(
  'c_stream.cpp',
  'file.cpp',
  'parameters.cpp',
  'plan.cpp',
  'streams.cpp',
)
