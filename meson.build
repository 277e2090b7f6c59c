project('cubica', 'c', version: '0.1.0', license: 'BSD-3-Clause', meson_version: '>=1.0',
  default_options: ['c_std=gnu11', 'buildtype=release', 'warning_level=2', 'default_library=both'])

cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', '-fno-math-errno', '-Wno-missing-field-initializers', language: 'c')
public_headers = include_directories('include')

# Defines numerics (the objects, without LAPACK) and, unless this is a wheel, cubica_dep.
subdir('src')

if get_option('python')
  subdir('python')
else
  subdir('src/io')
  subdir('cli')
  subdir('tests')
  subdir('bench')
endif
