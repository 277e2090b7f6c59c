test('room kernels', executable('check_room_kernels', 'check_room_kernels.c', dependencies: internals_dep),
  suite: 'room')

foreach name : ['filters', 'fit', 'detect']
  test('room ' + name, executable('test_room_' + name, 'test_' + name + '.c', 'scenes.c',
    dependencies: [internals_dep, cmocka]), suite: 'room', timeout: 300)
endforeach
