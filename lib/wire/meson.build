library_sources += files(
  'backend.cpp',
  'block.cpp',
  'message.cpp',
  'read_buffer.cpp',
  'row_scan.cpp',
  'write_buffer.cpp',
)
