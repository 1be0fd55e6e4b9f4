library_sources += files(
  'c_stream.cpp',
  'calls.cpp',
  'file.cpp',
  'plan.cpp',
  'streams.cpp',
)
