# Never -march=native or -ffast-math: one binary must run anywhere and keep IEEE arithmetic.
if host_machine.cpu_family() == 'x86_64'
  instruction_sets = [
    ['baseline', 16, []],
    ['avx2', 32, ['-mavx2', '-mfma']],
    ['avx512', 64, ['-mavx512f', '-mavx512dq', '-mavx512vl', '-mavx512bw', '-mfma', '-mprefer-vector-width=512']],
  ]
else
  instruction_sets = [[host_machine.cpu_family() == 'aarch64' ? 'neon' : 'baseline', 16, []]]
endif

kernel_libraries = []
foreach isa : instruction_sets
  foreach bits : [32, 64]
    kernel_libraries += static_library('@0@_@1@'.format(isa[0], bits), 'table.c', 'room.c',
      c_args: isa[2] + ['-ffp-contract=fast', '-DKERNEL_ISA=' + isa[0],
        '-DKERNEL_BYTES=@0@'.format(isa[1]), '-DKERNEL_BITS=@0@'.format(bits)],
      kwargs: internal_library)
  endforeach
endforeach
numerics_sources += files('dispatch.c')
