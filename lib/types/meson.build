subdir('codec')
subdir('families')
library_sources += files('type_table.cpp', 'zone_offsets.cpp')
# Only exports and file loads print and convert containers.
if has_transfer
  subdir('containers')
endif
