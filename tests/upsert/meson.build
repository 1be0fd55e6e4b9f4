load_suites += {'upsert': files(
  'conflict_test.cpp',
  'rejects_test.cpp',
)}
