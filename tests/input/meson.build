load_suites += {'input': files(
  'input_files_test.cpp',
  'input_jsonl_test.cpp',
)}
