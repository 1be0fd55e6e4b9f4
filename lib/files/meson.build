library_sources += files(
  'compressing_sink.cpp',
  'compressor.cpp',
  'directory_claim.cpp',
  'manifest_files.cpp',
  'output_file.cpp',
  'scratch_file.cpp',
  'staged_file.cpp',
  'unpacking.cpp',
)
library_dependencies += [
  dependency('libisal', version: '>=2.30.0'),
  dependency('libzstd', version: '>=1.4.0'),
]

# The library has only headers. As a dependency of pgflume itself, pgflume.pc would require it.
json_dep = dependency('nlohmann_json', version: '>=3.9.0', include_type: 'system')
library_objects += static_library('pgflume_manifest', 'manifest.cpp',
  include_directories: [public_includes, private_includes],
  dependencies: json_dep,
  gnu_symbol_visibility: 'inlineshidden',
  override_options: ['unity=off'],
  pic: true,
  build_by_default: false).extract_all_objects(recursive: false)
