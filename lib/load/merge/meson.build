library_sources += files(
  'absences.cpp',
  'drawn_keys.cpp',
  'merge.cpp',
  'merge_facts.cpp',
  'merge_sql.cpp',
  'order_watch.cpp',
  'same_table.cpp',
  'sql_text.cpp',
  'upsert.cpp',
  'upsert_steps.cpp',
)
