foreach name : ['truth', 'blind', 'highpass', 'artifacts']
  test('quality_' + name, executable('test_' + name, 'test_' + name + '.c', dependencies: [internals_dep, cmocka]),
    timeout: 120)
endforeach
test('quality_recordings', executable('test_recordings', 'test_recordings.c',
  dependencies: [cubica_io_dep, cmocka, cc.find_library('m')]), timeout: 120)
