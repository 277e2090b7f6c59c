test('kernels', executable('check_kernels', 'check_kernels.c', 'kernels/products.c', 'kernels/samples.c',
  'kernels/scores.c', 'kernels/transforms.c', dependencies: internals_dep), suite: 'core', timeout: 120)
