load_suites += {'upsert': files(
  'absent_keys_test.cpp',
  'conflict_test.cpp',
  'delete_missing_test.cpp',
  'named_key_test.cpp',
  'partial_rows_test.cpp',
  'rejects_test.cpp',
  'renamed_schema_test.cpp',
  'row_by_row_test.cpp',
  'unchanged_test.cpp',
  'unique_keys_test.cpp',
)}
