micro_dependencies = [dependency('benchmark', include_type: 'system'), pgflume_internal_dep]
micro_dep = declare_dependency(
  link_with: static_library('micro', 'main.cpp', 'recording.cpp', dependencies: micro_dependencies),
  dependencies: micro_dependencies)

executable('reader_bench', 'reader_bench.cpp', dependencies: micro_dep)
if has_transfer
  executable('escape_bench', 'escape_bench.cpp', dependencies: micro_dep)
endif
