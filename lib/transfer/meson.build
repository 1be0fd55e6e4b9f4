library_sources += files('output_file.cpp', 'staged_file.cpp', 'table.cpp')
