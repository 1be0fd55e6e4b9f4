library_sources += files(
  'render.cpp',
  'render_float.cpp',
  'render_network.cpp',
  'render_time.cpp',
)
