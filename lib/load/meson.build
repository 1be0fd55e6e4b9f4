library_sources += files(
  'load_job.cpp',
  'new_table.cpp',
  'preparation.cpp',
  'table_feed.cpp',
  'table_load.cpp',
  'target.cpp',
  'target_session.cpp',
  'target_tables.cpp',
  'task_load.cpp',
  'value_load.cpp',
)
subdir('commit')
subdir('definitions')
subdir('plan')
subdir('send')
subdir('source')
subdir('verify')
