numerics_sources += files('blocks.c', 'cluster.c', 'count_passes.c', 'messages.c', 'moment_passes.c',
  'resident.c', 'run.c', 'score_passes.c', 'selection.c', 'shares.c', 'survey_passes.c', 'tiles.c', 'views.c',
  'worker.c')
