library_sources += files(
  'async_link.cpp',
  'batch_range.cpp',
  'blocking_exchange.cpp',
  'blocking_load.cpp',
  'connection.cpp',
  'exchange.cpp',
  'load_buffer.cpp',
  'load_plan.cpp',
  'prepared_statement.cpp',
  'result.cpp',
  'transaction.cpp',
  'transaction_scope.cpp',
)
