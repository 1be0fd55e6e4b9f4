subdir('codec')
subdir('convert')
subdir('render')
