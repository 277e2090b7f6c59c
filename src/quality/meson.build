numerics_sources += files('blind.c', 'bss_eval.c', 'dependence.c', 'gain.c', 'matching.c', 'references.c',
  'rows.c', 'survey.c', 'toeplitz.c')
