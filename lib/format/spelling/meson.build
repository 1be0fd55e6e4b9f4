library_sources += files(
  'column_rule.cpp',
  'container_rule.cpp',
  'date_rule.cpp',
  'moment_rule.cpp',
  'moment_spelling.cpp',
  'money_rule.cpp',
  'number_rule.cpp',
  'respeller.cpp',
)
