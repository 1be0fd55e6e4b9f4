unit_sources = files(
  'codec/value_input_test.cpp',
  'format/binary_header_test.cpp',
  'format/copy_encoder_test.cpp',
  'format/respeller_test.cpp',
  'format/text_encoder_test.cpp',
  'io/coalescer_test.cpp',
  'session/machine_test.cpp',
  'session/sql_shape_test.cpp',
  'support/process_test.cpp',
  'transfer/manifest_test.cpp',
  'transfer/output_file_test.cpp',
  'wire/read_buffer_test.cpp',
  'wire/row_scan_test.cpp',
)

test('unit',
  executable('unit_tests', unit_sources,
    dependencies: [test_support_dep, pgflume_internal_dep],
    cpp_pch: test_pch,
    override_options: test_options),
  suite: 'catch',
  timeout: test_timeout)
