# matio is opened at run time, by the name that linking would have recorded; eeglab.c says why.
matio = dependency('matio')
matio_path = matio.get_variable(pkgconfig: 'libdir') / 'libmatio.so'
matio_name = run_command('objdump', '-p', matio_path, check: true).stdout().split('SONAME')[1].split()[0]

# The table of formats.
format_files = ['sound', 'table', 'npy', 'edf', 'brainvision', 'eeglab']

io_sources = files(
  'annotations.c', 'blocks.c', 'brainvision_write.c', 'bytes.c', 'channels.c', 'edf_annotations.c', 'edf_encode.c',
  'edf_rewrite.c', 'edf_write.c', 'eeglab_weights.c', 'formats.c', 'join.c', 'layout.c', 'model_json.c',
  'numbers.c', 'numbers_write.c', 'outputs.c', 'pool.c', 'recording.c', 'rewrite.c', 'spill.c', 'table_cells.c', 'table_columns.c',
  'table_dialect.c', 'table_rows.c', 'table_write.c', 'text.c', 'write.c')
format_table = '-DFORMAT_FILES='
foreach name : format_files
  io_sources += files(name + '.c')
  format_table += 'FORMAT_FILE(@0@)'.format(name)
endforeach

jansson = dependency('jansson')
io_dependencies = [cubica_dep, jansson, dependency('sndfile'), dependency('dl'), system_libraries,
  matio.partial_dependency(compile_args: true, includes: true)]

libcubica_io = library('cubica-io', io_sources, dependencies: io_dependencies,
  c_args: ['-DCUBICA_MATIO_LIBRARY="@0@"'.format(matio_name), format_table], gnu_symbol_visibility: 'hidden',
  version: meson.project_version(), install: true)
cubica_io_dep = declare_dependency(link_with: libcubica_io, dependencies: cubica_dep)

install_headers('../../include/cubica_io.h')
# The libraries are named outright: Debian's sndfile.pc asks static users for codecs that it does not install.
import('pkgconfig').generate(name: 'cubica-io', libraries: ['-L${libdir}', '-lcubica-io'], requires: 'cubica',
  libraries_private: ['-lsndfile', '-ljansson', '-ldl', '-lm'], version: meson.project_version(),
  description: 'Sound, tables, EEG files and saved models for cubica')
