cli_sources = files(
  'apply.c', 'arguments.c', 'batch.c', 'clean.c', 'compare.c', 'convert.c', 'demo.c', 'derived.c', 'fitting.c',
  'help.c', 'info.c', 'input.c', 'main.c', 'mix.c', 'monitors.c', 'progress.c', 'random.c', 'result.c', 'run.c',
  'saved.c', 'score.c', 'scoring.c', 'separate.c')

program = executable('cubica', cli_sources, dependencies: [cubica_io_dep, jansson, cc.find_library('m')],
  install: true, install_rpath: get_option('prefix') / get_option('libdir'))

if meson.can_run_host_binaries()
  custom_target('manual', output: 'cubica.1', command: [program, '--manual'], capture: true, install: true,
    install_dir: get_option('mandir') / 'man1')
endif
