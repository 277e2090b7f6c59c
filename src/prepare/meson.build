numerics_sources += files('describe.c', 'levels.c', 'rank.c', 'screen.c', 'survey.c', 'whiten.c')
