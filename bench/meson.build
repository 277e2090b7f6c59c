executable('passes', 'passes.c', 'peak.c', c_args: '-ffp-contract=fast', dependencies: internals_dep)
