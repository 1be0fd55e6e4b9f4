subdir('clients')
subdir('micro')
