library_sources += files(
  'backend.cpp',
  'block.cpp',
  'message.cpp',
  'notice_tail.cpp',
  'outgoing_value.cpp',
  'parameter_list.cpp',
  'read_buffer.cpp',
  'row_scan.cpp',
  'write_buffer.cpp',
)
