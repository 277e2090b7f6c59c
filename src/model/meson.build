numerics_sources += files('fit.c', 'model.c', 'transform.c', 'verdict.c')
