numerics_sources += files('views.c', 'blocks.c')
