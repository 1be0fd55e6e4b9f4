library_sources += files(
  'binary_header.cpp',
  'copy_encoder.cpp',
  'json_text.cpp',
)
vector_sources += files('vector_loops.cpp')
library_dependencies += dependency('libhwy', version: '>=1.0.3', include_type: 'system')
subdir('arrow')
subdir('read')
subdir('spelling')
subdir('write')
