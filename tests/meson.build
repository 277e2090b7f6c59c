cmocka = dependency('cmocka', required: false, disabler: true)

subdir('c')
subdir('io')
subdir('quality')
subdir('room')
