library_sources += files(
  'row_writer.cpp',
  'scalar_escaper.cpp',
  'text_encoder.cpp',
  'vector_escaper.cpp',
)
library_dependencies += dependency('libhwy', version: '>=1.0.3', include_type: 'system')
