#!/usr/bin/env bash
set -euo pipefail

if [[ ! ${1:-} =~ ^[1-9][0-9]*$ ]]; then
    cat <<'USAGE'
Usage: tests/endurance/fuzz.sh SECONDS [TARGET]...

Runs libFuzzer, with the address and undefined-behaviour sanitizers, for that long on each target of fuzz_targets.cpp.
It builds in build-fuzz/, where the corpus and any input that failed are kept.
USAGE
    exit 2
fi

cd "$(dirname "$(readlink -f "$0")")/../.."
seconds=$1
shift
source cmake/setup.sh
install_packages clang-14 libclang-rt-14-dev

cmake -S . -B build-fuzz -DMPISAFE_TESTS=ON -DMPISAFE_ONLY="${MPI:-openmpi}" -DCMAKE_CXX_COMPILER=clang++-14 \
    -DMPISAFE_SANITIZE=address,undefined,fuzzer-no-link -DCMAKE_BUILD_TYPE=None \
    -DCMAKE_CXX_FLAGS="-gline-tables-only -fno-sanitize-recover=all"
cmake --build build-fuzz --target mpisafe-fuzzer

cd build-fuzz
fuzzer=(setarch --addr-no-randomize tests/endurance/mpisafe-fuzzer)
"${fuzzer[@]}"
for target in ${*:-$(ls corpus)}; do
    echo "== $target"
    MPISAFE_FUZZ_TARGET=$target "${fuzzer[@]}" -max_total_time="$seconds" -timeout=20 -malloc_limit_mb=64 \
        -verbosity=0 -print_final_stats=1 "corpus/$target"
done
