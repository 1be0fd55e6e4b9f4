peer_libpq = dependency('libpq')

executable('measure', 'measure.cpp')
executable('pgflume_client', 'pgflume_client.cpp', dependencies: pgflume_dep)
executable('pgflume_typed', 'pgflume_typed.cpp', dependencies: pgflume_dep)
executable('pgflume_load', 'pgflume_load.cpp', dependencies: pgflume_dep)
if has_transfer
  executable('pgflume_dump', 'pgflume_dump.cpp', dependencies: pgflume_dep)
  executable('pgflume_scan', 'pgflume_scan.cpp', dependencies: pgflume_dep)
  executable('pgflume_etl', 'pgflume_etl.cpp', dependencies: pgflume_dep)
  shared_module('pgflume_arrow', 'pgflume_arrow.cpp', dependencies: pgflume_dep)
endif
executable('libpq_client', 'libpq_client.cpp', dependencies: peer_libpq)
executable('libpq_typed', 'libpq_typed.cpp', dependencies: peer_libpq)
executable('libpq_dump', 'libpq_dump.cpp', dependencies: peer_libpq)
executable('pgflume_service', 'pgflume_service.cpp', dependencies: [pgflume_dep, dependency('threads')])
executable('libpq_service', 'libpq_service.cpp', dependencies: [peer_libpq, dependency('threads')])
executable('floor_client', 'floor_client.cpp', dependencies: [peer_libpq, pgflume_internal_dep])

peer_libpqxx = dependency('libpqxx', include_type: 'system')
foreach name : ['pqxx_client', 'pqxx_etl', 'pqxx_load', 'pqxx_typed']
  executable(name, name + '.cpp',
    dependencies: [peer_libpqxx, peer_libpq],
    # Debian's libpqxx 6 was configured without std::optional, and would crash on a NULL.
    cpp_args: peer_libpqxx.version().version_compare('<7') ? ['-DPQXX_HAVE_OPTIONAL'] : [])
endforeach

# Headers alone, which have no pkg-config file. A conda compiler finds those of its environment.
if cpp.has_header('boost/asio.hpp')
  executable('pgflume_async', 'pgflume_async.cpp', dependencies: [pgflume_dep, dependency('threads')])
  executable('libpq_async', 'libpq_async.cpp', dependencies: [peer_libpq, dependency('threads')])
endif
