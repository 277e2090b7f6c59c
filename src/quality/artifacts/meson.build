numerics_sources += files('events.c', 'features.c', 'find.c', 'highpass.c', 'rules.c', 'runs.c', 'scalp.c')
