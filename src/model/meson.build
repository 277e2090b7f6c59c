numerics_sources += files('fit.c', 'model.c', 'stability.c', 'transform.c', 'verdict.c')
