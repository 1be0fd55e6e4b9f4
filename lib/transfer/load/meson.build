library_sources += files(
  'blame.cpp',
  'commit.cpp',
  'feed.cpp',
  'input_file.cpp',
  'inputs.cpp',
  'line_trail.cpp',
  'load.cpp',
  'rejects.cpp',
  'running_copy.cpp',
  'sender.cpp',
  'sequences.cpp',
  'share.cpp',
  'sifter.cpp',
  'spool.cpp',
  'target.cpp',
  'type_shapes.cpp',
  'unpacking.cpp',
  'waiting_room.cpp',
  'window.cpp',
)

subdir('merge')
