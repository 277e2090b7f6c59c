numerics_sources += files('blind.c', 'bss_eval.c', 'components.c', 'dependence.c', 'gain.c', 'profile.c',
  'references.c', 'rows.c', 'spectra.c', 'toeplitz.c')
subdir('artifacts')
