numerics_sources += files('blocks.c', 'count_passes.c', 'moment_passes.c', 'run.c', 'score_passes.c',
  'selection.c', 'survey_passes.c', 'tiles.c', 'views.c')
