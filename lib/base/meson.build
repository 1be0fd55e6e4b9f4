library_sources += files('column.cpp', 'error.cpp', 'version.cpp')
