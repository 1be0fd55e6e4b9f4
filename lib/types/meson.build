subdir('codec')
subdir('families')
library_sources += files('type_table.cpp')
