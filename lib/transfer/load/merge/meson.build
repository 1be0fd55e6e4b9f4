library_sources += files('merge.cpp')
