library_dependencies += [dependency('libpq'), dependency('openssl'), dependency('dl')]
library_sources += files(
  'background.cpp',
  'canceller.cpp',
  'ciphertext_reader.cpp',
  'coalescer.cpp',
  'conninfo.cpp',
  'hang_up.cpp',
  'link.cpp',
  'plain_transport.cpp',
  'poller.cpp',
  'send_buffer.cpp',
  'statement_registry.cpp',
  'tls_transport.cpp',
  'wakeup.cpp',
  'watchdog.cpp',
)
