numerics_sources += files('cumulants.c', 'descent.c', 'joint.c', 'pair.c', 'scores.c', 'trust.c')
