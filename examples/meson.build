examples = []
foreach name : ['enum_codec', 'etl', 'minimal_rowdump', 'three_modes']
  examples += executable(name, name + '.cpp', dependencies: pgflume_dep)
endforeach
