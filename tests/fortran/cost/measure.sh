#!/usr/bin/env bash
# measure.sh openmpi|mpich: the layer's cost from Fortran on one of Debian's MPIs, paired within each launch.
set -euo pipefail
mpi=${1:?give openmpi or mpich}
here=$(dirname "$(readlink -f "$0")")
layer=${MPISAFE_BUILD:-$here/../../../build}/lib/mpisafe/$mpi/libmpisafe.so
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
cp "$layer" .

# Even Fortran's PMPI_ calls are checked, so the plain side gets its own copy of the bindings, under other names.
copy_renamed() { LC_ALL=C sed -E 's/lib(mpi_mpifh|mpi_usempif08|mpichfort)/own\1/g' "$1" >"$2"; }

"mpicc.$mpi" -O2 "$here/paired.c" -o paired
for binding in MODULE F08; do
    "mpif90.$mpi" -O2 -ffree-line-length-none -shared -fPIC "-D$binding" "$here/patterns.F90" -o checked.so
    copy_renamed checked.so plain.so
    ldd checked.so | grep -E 'lib(mpi_mpifh|mpi_usempif08|mpichfort)' | while read -r name _ path _; do
        copy_renamed "$path" "own${name#lib}"
    done
    for preload in libmpisafe.so ""; do
        printf '%s, %s: ' "$binding" "${preload:-control}"
        "mpirun.$mpi" -n 2 -bind-to core env LD_LIBRARY_PATH=. "LD_PRELOAD=$preload" ./paired
    done
done
