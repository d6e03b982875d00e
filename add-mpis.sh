#!/usr/bin/env bash
set -euo pipefail

usage() {
    cat <<'USAGE'
Usage: ./add-mpis.sh [--into DIR] [--bench] [openmpi5] [mpich5] [mvapich] [intelmpi]

Installs these MPI libraries (all four by default) from conda-forge with micromamba, and adds them to the build.
  --into DIR   where they go (default: build/conda-forge); one that is there already is kept
  --bench      build the benchmarks for them too
USAGE
}

declare -A packages=([openmpi5]=openmpi=5 [mpich5]=mpich=5 [mvapich]=mvapich [intelmpi]=impi_rt)
root=$(dirname "$(readlink -f "$0")")
into=$root/build/conda-forge
names=()
options=()
while (($# > 0)); do
    if [[ $1 == -h || $1 == --help ]]; then
        usage
        exit
    elif [[ $1 == --into && $# -gt 1 ]]; then
        into=$(realpath -m "$2")
        shift
    elif [[ $1 == --bench ]]; then
        options+=("$1")
    elif [[ -n $1 && -v packages[$1] ]]; then
        names+=("$1")
    else
        echo "add-mpis.sh: cannot use '$1'; see --help" >&2
        exit 2
    fi
    shift
done
((${#names[@]} > 0)) || names=(openmpi5 mpich5 mvapich intelmpi)

install() {
    [[ ! -x $into/$1/bin/mpiexec ]] || return 0
    if ! command -v micromamba >/dev/null; then
        echo "add-mpis.sh: micromamba is not on PATH; install it, or add a library of your own with mpisafe add" >&2
        exit 2
    fi
    echo "Installing ${packages[$1]} into $into/$1"
    micromamba create --yes --quiet --prefix "$into/$1" --override-channels -c conda-forge "${packages[$1]}"
}

for name in "${names[@]}"; do
    install "$name"
    [[ $name != intelmpi ]] || install mpich5
done
# conda-forge's MPICH wrappers set no run path, so a program that they link would not find libmpi.
if [[ -d $into/mpich5 ]]; then
    sed -i 's/^with_wrapper_dl_type=none$/with_wrapper_dl_type=runpath/' "$into"/mpich5/bin/mpi{cc,cxx,fort}
fi

cd "$root"
source cmake/setup.sh
install_packages "${build_packages[@]}"
configure
compile --target mpisafe

# Paths in the file start at its own directory.
definitions=$(mktemp "$into/XXXXXX.toml")
trap 'rm -f "$definitions"' EXIT
for name in $(printf '%s\n' "${names[@]}" | sort -u); do
    printf '[mpi.%s]\nprefix = "./%s"\n' "$name" "$name"
    # Intel's runtime comes without headers, and has MPICH's binary interface.
    [[ $name != intelmpi ]] || echo 'compiler = "./mpich5/bin/mpicc"'
done >"$definitions"
build/bin/mpisafe add "${options[@]}" "$definitions"
