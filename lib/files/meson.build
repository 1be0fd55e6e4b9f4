library_sources += files(
  'compressing_sink.cpp',
  'directory_claim.cpp',
  'gzip_compressor.cpp',
  'manifest.cpp',
  'manifest_field.cpp',
  'manifest_files.cpp',
  'output_file.cpp',
  'scratch_file.cpp',
  'staged_file.cpp',
  'unpacking.cpp',
  'zstd_compressor.cpp',
)
library_dependencies += [
  dependency('libisal', version: '>=2.30.0'),
  dependency('libzstd', version: '>=1.4.0'),
]
