test('numbers', executable('test_numbers', 'test_numbers.c', '../../src/io/numbers.c',
  '../../src/io/numbers_write.c', '../../src/io/text.c',
  '../../src/io/pool.c', include_directories: '../../src', dependencies: [cubica_dep, cmocka, cc.find_library('m')]),
  suite: 'io')
test('files', executable('test_files', 'test_files.c', dependencies: [cubica_io_dep, cmocka, cc.find_library('m')]),
  suite: 'io')
