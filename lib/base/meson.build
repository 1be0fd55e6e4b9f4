library_sources += files('byte_sink.cpp', 'column.cpp', 'error.cpp', 'identifier.cpp', 'remedy.cpp', 'version.cpp')
