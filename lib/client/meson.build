library_sources += files(
  'batch_range.cpp',
  'blocking_exchange.cpp',
  'connection.cpp',
  'exchange.cpp',
  'prepared_statement.cpp',
  'result.cpp',
  'transaction.cpp',
  'transaction_scope.cpp',
)
