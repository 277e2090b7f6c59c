numerics_sources += files('charts.c', 'findings.c', 'page.c', 'removal.c', 'report.c', 'scalp_maps.c',
  'verdict.c')
