# The table of methods, in the order of the help. The first is the default.
method_files = ['auto', 'adaptive', 'spectral', 'cubica', 'jade', 'fastica', 'infomax', 'sobi', 'sons', 'convolutive']

method_table = '-DMETHOD_FILES='
foreach name : method_files
  numerics_sources += files(name + '.c')
  method_table += 'METHOD_FILE(@0@)'.format(name)
endforeach
numerics_sources += files('bands.c', 'crowd.c', 'densities.c', 'ladder.c', 'lagged.c', 'learned.c', 'method.c',
  'noisy.c', 'rounds.c', 'search.c', 'table.c')
