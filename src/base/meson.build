numerics_sources += files('job.c', 'memory.c', 'remarks.c', 'status.c', 'threads.c')
