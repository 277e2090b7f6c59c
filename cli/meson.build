cli_sources = files(
  'apply.c', 'arguments.c', 'compare.c', 'convert.c', 'demo.c', 'derived.c', 'fitting.c', 'help.c', 'info.c',
  'input.c', 'main.c', 'mix.c', 'progress.c', 'random.c', 'result.c', 'run.c', 'score.c', 'scoring.c', 'separate.c')

executable('cubica', cli_sources, dependencies: [cubica_io_dep, jansson, cc.find_library('m')], install: true,
  install_rpath: get_option('prefix') / get_option('libdir'))
