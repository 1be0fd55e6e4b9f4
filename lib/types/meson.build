subdir('codec')
subdir('containers')
subdir('families')
library_sources += files('type_table.cpp', 'zone_offsets.cpp')
