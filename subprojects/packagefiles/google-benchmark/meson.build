# This release has no Meson build of its own.
project('google-benchmark', 'cpp', version: '1.7.1', license: 'Apache-2.0',
  default_options: ['warning_level=0', 'werror=false'])

sources = files(
  'src/benchmark.cc',
  'src/benchmark_api_internal.cc',
  'src/benchmark_name.cc',
  'src/benchmark_register.cc',
  'src/benchmark_runner.cc',
  'src/check.cc',
  'src/colorprint.cc',
  'src/commandlineflags.cc',
  'src/complexity.cc',
  'src/console_reporter.cc',
  'src/counter.cc',
  'src/csv_reporter.cc',
  'src/json_reporter.cc',
  'src/perf_counters.cc',
  'src/reporter.cc',
  'src/sleep.cc',
  'src/statistics.cc',
  'src/string_util.cc',
  'src/sysinfo.cc',
  'src/timers.cc',
)
includes = include_directories('include', is_system: true)
threads = dependency('threads')

benchmark_dep = declare_dependency(
  link_with: static_library('google_benchmark', sources,
    cpp_args: ['-DBENCHMARK_STATIC_DEFINE', '-DHAVE_STD_REGEX', '-DNDEBUG'],
    include_directories: includes,
    dependencies: threads),
  compile_args: '-DBENCHMARK_STATIC_DEFINE',
  include_directories: includes,
  dependencies: threads)
