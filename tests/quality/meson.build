foreach name : ['truth', 'blind', 'highpass', 'artifacts']
  test('quality_' + name, executable('test_' + name, 'test_' + name + '.c', dependencies: [internals_dep, cmocka]),
    timeout: 120)
endforeach
