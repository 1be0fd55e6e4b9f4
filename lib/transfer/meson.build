subdir('arrow')

library_sources += files(
  'catalog.cpp',
  'copy_statement.cpp',
  'column_sql.cpp',
  'exact_settings.cpp',
  'export.cpp',
  'export_plan.cpp',
  'export_rows.cpp',
  'job_state.cpp',
  'last_write.cpp',
  'output_file.cpp',
  'query_scope.cpp',
  'staged_file.cpp',
  'table.cpp',
  'type_tree.cpp',
)

library_sources += files('compressing_sink.cpp', 'compressor.cpp')
library_dependencies += [dependency('zlib'), dependency('libzstd', version: '>=1.4.0')]

library_sources += files(
  'crew.cpp',
  'directory_claim.cpp',
  'export_directory.cpp',
  'manifest.cpp',
  'manifest_field.cpp',
  'manifest_files.cpp',
  'page_ranges.cpp',
  'snapshot_checks.cpp',
  'snapshot_holder.cpp',
  'table_export.cpp',
  'table_facts.cpp',
  'table_job.cpp',
  'table_snapshot.cpp',
  'table_source.cpp',
)

subdir('load')
