assert(is_variable('adbc_driver') and get_option('default_library') == 'static',
  'The Python package carries the driver: it needs -Dadbc=enabled and -Ddefault_library=static')

python.install_sources(
  'pgflume/__init__.py',
  'pgflume/_tuples.pyi',
  'pgflume/casts.py',
  'pgflume/dbapi.py',
  'pgflume/interrupts.py',
  'pgflume/pandas_calls.py',
  'pgflume/parameters.py',
  'pgflume/py.typed',
  'pgflume/reading.py',
  'pgflume/rows.py',
  'pgflume/spark/__init__.py',
  'pgflume/spark/catalog.py',
  'pgflume/spark/driver_view.py',
  'pgflume/spark/keeper.py',
  'pgflume/spark/link.py',
  'pgflume/spark/moment.py',
  'pgflume/spark/pushdown.py',
  'pgflume/spark/scan.py',
  preserve_path: true)
