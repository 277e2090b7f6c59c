numerics_sources += files('blind.c', 'bss_eval.c', 'components.c', 'dependence.c', 'gain.c', 'matching.c',
  'references.c', 'rows.c', 'spectra.c', 'survey.c', 'toeplitz.c')
subdir('artifacts')
