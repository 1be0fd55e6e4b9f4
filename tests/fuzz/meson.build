# scripts/fuzz builds the targets itself, with Clang. This tells clang-tidy how to read them.
static_library('fuzz_targets',
  files(
    'arrow_fuzz.cpp',
    'headers_fuzz.cpp',
    'input_fuzz.cpp',
    'protocol_fuzz.cpp',
    'spellings_fuzz.cpp',
    'unpacking_fuzz.cpp',
    'values_fuzz.cpp',
  ),
  include_directories: [test_includes, public_includes, private_includes],
  override_options: ['unity=off'],
  build_by_default: false)
