load_suites += {'load': files(
  'load_arrow_test.cpp',
  'load_ending_test.cpp',
  'load_in_transaction_test.cpp',
  'load_indexes_test.cpp',
  'load_locks_test.cpp',
  'load_modes_test.cpp',
  'load_parallel_test.cpp',
  'load_round_trip_test.cpp',
  'load_sequences_test.cpp',
  'load_settings_test.cpp',
  'load_statements_test.cpp',
  'load_truncate_test.cpp',
)}
