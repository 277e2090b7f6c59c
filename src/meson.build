internal_headers = [public_headers, include_directories('.')]
system_libraries = [openmp, dependency('threads'), cc.find_library('m')]
internal_library = {'include_directories': internal_headers, 'implicit_include_directories': false,
  'gnu_symbol_visibility': 'hidden', 'pic': true}

numerics_sources = []
foreach folder : ['base', 'kernels', 'linalg', 'engine', 'prepare', 'solvers', 'room', 'methods', 'model', 'quality', 'report']
  subdir(folder)
endforeach

numerics_library = static_library('numerics', numerics_sources, dependencies: system_libraries,
  c_args: ['-DCUBICA_VERSION="@0@"'.format(meson.project_version()), method_table], kwargs: internal_library)
numerics_objects = [numerics_library.extract_all_objects(recursive: false)]
foreach kernel_library : kernel_libraries
  numerics_objects += kernel_library.extract_all_objects(recursive: false)
endforeach
numerics = declare_dependency(link_whole: [numerics_library] + kernel_libraries,
  include_directories: public_headers, dependencies: system_libraries)

if get_option('python')
  subdir_done()
endif

# A threaded BLAS spins against our threads, and its results depend on how many it has. Debian keeps the
# serial OpenBLAS in a folder of its own.
serial_folder = '/usr/lib/@0@-linux-gnu/openblas-serial'.format(host_machine.cpu_family())
if import('fs').exists(serial_folder / 'libopenblas.so')
  lapack = declare_dependency(link_args: ['-L' + serial_folder, '-Wl,-rpath,' + serial_folder, '-lopenblas'])
else
  lapack = dependency('openblas', 'lapack')
endif

libcubica = library('cubica', objects: numerics_objects, dependencies: [system_libraries, lapack],
  version: meson.project_version(), install: true)
cubica_dep = declare_dependency(link_with: libcubica, include_directories: public_headers)
# For tests and benchmarks, which reach past the public headers.
internals_dep = declare_dependency(include_directories: internal_headers, dependencies: [numerics, lapack])

install_headers('../include/cubica.h')
install_subdir('../include/cubica', install_dir: get_option('includedir'))
import('pkgconfig').generate(libcubica, description: 'Blind source separation')
