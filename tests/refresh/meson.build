load_suites += {'refresh': files(
  'from_server_test.cpp',
  'interruption_test.cpp',
  'recipes_test.cpp',
  'released_test.cpp',
  'side_by_side_test.cpp',
  'table_set_test.cpp',
  'verify_test.cpp',
)}
