library_sources += files(
  'job_state.cpp',
  'worker_group.cpp',
)
