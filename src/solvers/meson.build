numerics_sources += files('cumulants.c', 'descent.c', 'joint.c', 'pair.c', 'scores.c', 'spline.c', 'trust.c')
