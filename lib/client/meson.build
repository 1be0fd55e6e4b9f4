library_sources += files(
  'async_link.cpp',
  'batch_range.cpp',
  'blocking_exchange.cpp',
  'connection.cpp',
  'exchange.cpp',
  'prepared_statement.cpp',
  'result.cpp',
  'transaction.cpp',
  'transaction_scope.cpp',
)
