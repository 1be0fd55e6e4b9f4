library_sources += files(
  'chunk_loader.cpp',
  'recent_records.cpp',
  'record_errors.cpp',
  'record_sender.cpp',
  'server_values.cpp',
)
