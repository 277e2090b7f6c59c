numerics_sources += files('adaptive.c', 'auto.c', 'learned.c', 'method.c', 'noisy.c', 'spectral.c', 'cubica.c', 'densities.c', 'fastica.c', 'infomax.c', 'jade.c', 'ladder.c', 'lagged.c',
  'sobi.c', 'sons.c', 'table.c')
