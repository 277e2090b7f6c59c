python = import('python').find_installation(pure: false)

binding_sources = files(
  'binding/arrays.c',
  'binding/call.c',
  'binding/cluster.c',
  'binding/fields.c',
  'binding/fit.c',
  'binding/lapack.c',
  'binding/metrics.c',
  'binding/module.c',
  'binding/options.c',
  'binding/report.c',
  'binding/signals.c',
  'binding/transform.c',
)

if meson.version().version_compare('>=1.3')
  python.extension_module('_core', binding_sources, dependencies: [numerics, dependency('dl')],
    limited_api: '3.11', subdir: 'cubica', install: true)
else
  error('The Python package needs Meson 1.3 or later; pip fetches it.')
endif

install_subdir('cubica', install_dir: python.get_install_dir(), exclude_directories: '__pycache__')
