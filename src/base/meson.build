numerics_sources += files('job.c', 'memory.c', 'status.c', 'threads.c')
