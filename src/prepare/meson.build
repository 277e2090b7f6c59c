numerics_sources += files('describe.c', 'levels.c', 'rank.c', 'survey.c', 'whiten.c')
