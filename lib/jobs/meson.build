library_sources += files(
  'job_state.cpp',
  'lock_watch.cpp',
  'worker_group.cpp',
)
