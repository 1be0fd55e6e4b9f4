library_sources += files(
  'compressing_sink.cpp',
  'compressor.cpp',
  'directory_claim.cpp',
  'manifest.cpp',
  'manifest_field.cpp',
  'manifest_files.cpp',
  'output_file.cpp',
  'staged_file.cpp',
  'unpacking.cpp',
)
library_dependencies += [dependency('zlib'), dependency('libzstd', version: '>=1.4.0')]
