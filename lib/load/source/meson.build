library_sources += files(
  'directory_source.cpp',
  'record_spool.cpp',
  'server_rows.cpp',
  'server_source.cpp',
  'value_channel.cpp',
  'value_source.cpp',
)
subdir('files')
