numerics_sources += files('cubica.c', 'densities.c', 'fastica.c', 'infomax.c', 'jade.c', 'ladder.c', 'lagged.c',
  'sobi.c', 'sons.c', 'table.c')
