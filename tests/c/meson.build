test('kernels', executable('check_kernels', 'check_kernels.c', 'kernels/products.c', 'kernels/samples.c',
  'kernels/scores.c', 'kernels/transforms.c', dependencies: internals_dep), suite: 'core', timeout: 120)

wrapped = '-Wl,--wrap=malloc,--wrap=calloc,--wrap=strdup,--wrap=free'
core_tests = {
  'selection': [],
  'passes': ['slow_passes.c'],
  'matrices': [],
  'solvers': [],
  'arguments': ['calls.c'],
  'failures': ['calls.c'],
}
foreach name, helpers : core_tests
  if name != 'failures' or cc.has_link_argument('-Wl,--wrap=unused')
    test(name, executable('test_core_' + name, 'test_' + name + '.c', helpers, dependencies: [internals_dep, cmocka],
      link_args: name == 'failures' ? wrapped : []), suite: 'core', timeout: 300)
  endif
endforeach
