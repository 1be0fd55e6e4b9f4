library_sources += files(
  'c_stream.cpp',
  'file.cpp',
  'plan.cpp',
  'streams.cpp',
)
