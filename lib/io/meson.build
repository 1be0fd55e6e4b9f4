library_dependencies += [dependency('libpq'), dependency('openssl'), dependency('dl')]
library_sources += files(
  'background.cpp',
  'canceller.cpp',
  'coalescer.cpp',
  'conninfo.cpp',
  'link.cpp',
  'plain_transport.cpp',
  'poller.cpp',
  'process_mark.cpp',
  'read_share.cpp',
  'tls_transport.cpp',
  'wakeup.cpp',
  'watchdog.cpp',
)
