# gnu2x is C23, under the name that Debian 12's Meson knows.
project('cubica', 'c', version: '0.1.0', license: 'BSD-3-Clause', meson_version: '>=1.0',
  default_options: ['c_std=gnu2x', 'buildtype=release', 'warning_level=2', 'default_library=both'])

cc = meson.get_compiler('c')
oldest_compilers = {'gcc': '>=16', 'clang': '>=22'}
if not cc.version().version_compare(oldest_compilers.get(cc.get_id(), '>=0'))
  error('cubica needs GCC 16 or Clang 22, and the compiler is @0@ @1@. Name another in CC.'.format(
    cc.get_id(), cc.version()))
endif
add_project_arguments('-D_GNU_SOURCE', '-fno-math-errno', '-Wno-missing-field-initializers', language: 'c')
# Debian 12's Meson refuses these compilers' versions of OpenMP in dependency('openmp').
openmp = declare_dependency(compile_args: '-fopenmp', link_args: '-fopenmp')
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
