library_sources += files('column.cpp', 'error.cpp', 'identifier.cpp', 'version.cpp')
