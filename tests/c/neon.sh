#!/bin/sh
# Cross-compiles the kernels and their checks for 64-bit ARM, and runs them under qemu-user. Clang compiles
# them, as Debian 12's cross GCC is too old for C23.
#
#   tests/c/neon.sh BUILD_DIR
set -eu
mkdir -p "${1:?usage: $0 BUILD_DIR}"
build=$(realpath "$1")
cd "$(dirname "$0")/../.."

compile() {
    clang-22 --target=aarch64-linux-gnu -std=gnu23 -O2 -Wall -Wextra -Werror -Wno-missing-field-initializers \
        -D_GNU_SOURCE -fno-math-errno -Iinclude -Isrc "$@"
}

check() {
    program=$build/$(basename "$1" .c)
    compile -static "$@" src/kernels/dispatch.c "$build"/*.o -lm -o "$program"
    qemu-aarch64 "$program"
}

for bits in 32 64; do
    for source in table room; do
        compile -O3 -ffp-contract=fast -DKERNEL_ISA=neon -DKERNEL_BYTES=16 -DKERNEL_BITS=$bits \
            -c src/kernels/$source.c -o "$build/${source}_$bits.o"
    done
done
check tests/c/check_kernels.c tests/c/kernels/*.c
check tests/room/check_room_kernels.c
