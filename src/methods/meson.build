numerics_sources += files('adaptive.c', 'auto.c', 'bands.c', 'crowd.c', 'cubica.c', 'densities.c', 'fastica.c',
  'infomax.c', 'jade.c', 'ladder.c', 'lagged.c', 'learned.c', 'method.c', 'noisy.c', 'rounds.c', 'sobi.c', 'sons.c',
  'spectral.c', 'table.c')
