load_suites += {'values': files(
  'load_values_test.cpp',
  'meaning_test.cpp',
)}
