library_sources += files(
  'container_rule.cpp',
  'date_column.cpp',
  'date_spelling.cpp',
  'moment_spelling.cpp',
  'money_rule.cpp',
  'number_column.cpp',
  'number_spelling.cpp',
  'respeller.cpp',
  'time_column.cpp',
  'value_rule.cpp',
)
