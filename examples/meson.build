examples = []
foreach name : ['minimal_rowdump', 'three_modes']
  examples += executable(name, name + '.cpp', dependencies: pgflume_dep)
endforeach
