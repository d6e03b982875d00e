#!/usr/bin/env bash
set -euo pipefail

if [[ ! ${1:-} =~ ^(address|thread)$ ]]; then
    cat <<'USAGE'
Usage: tests/endurance/sanitize.sh address|thread [PYTEST_ARGUMENT]...

Builds the layer in build-address/ or build-thread/, and runs its tests. `address` includes the undefined-behaviour
sanitizer, and the typed API's tests: `-k test_ranks.py` runs those alone. Fails if a test does, or if a sanitizer
reports anything. MPI names the library (default: openmpi).
USAGE
    exit 2
fi

cd "$(dirname "$(readlink -f "$0")")/../.."
kind=$1 mpi=${MPI:-openmpi} build=$PWD/build-$1
shift
targets=("mpisafe_layer_$mpi" mpisafe-supervisor)
if [[ $kind == address ]]; then
    sanitizers=address,undefined runtime=libasan.so
    tests=(tests/safety tests/endurance/test_huge_types.py tests/typed/test_ranks.py)
    targets+=("typed_test_$mpi")
else
    sanitizers=thread runtime=libtsan.so
    tests=(tests/safety/test_{legal,traffic,waits}.py)
fi

cmake -S . -B "$build" -DMPISAFE_ONLY="$mpi" -DMPISAFE_SANITIZE=$sanitizers -DMPISAFE_TESTS=ON \
    -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS="-O1 -g1"
cmake --build "$build" --target "${targets[@]}"

# Many tests expect their job to fail, so the reports are gathered in files. The libraries leak, take their own locks
# in either order, and are not instrumented; test_memory.py looks for the layer's leaks.
rm -rf "$build/reports"
mkdir "$build/reports"
log=log_path=\'$build/reports/report\'
export ASAN_OPTIONS=$log:detect_leaks=0 UBSAN_OPTIONS=$log:print_stacktrace=1
export TSAN_OPTIONS=$log:ignore_interceptors_accesses=1:detect_deadlocks=0
MPISAFE_TEST_SANITIZER_RUNTIME=$("${CXX:-c++}" -print-file-name=$runtime)
export MPISAFE_TEST_SANITIZER_RUNTIME MPISAFE_BUILD=$build

left_out=(
    test_legal.py::test_device_memory # replaces operator new
    test_legal.py::test_layer_exports # lists the libraries that the layer needs
)

# GCC 12's runtimes cannot start where the kernel randomises addresses widely.
status=0
setarch --addr-no-randomize /usr/bin/python3 -B -m pytest -q -p no:cacheprovider --import-mode=importlib \
    "${left_out[@]/#/--deselect=tests/safety/}" "${tests[@]}" "$@" || status=$?
if compgen -G "$build/reports/*" >/dev/null; then
    head -n 40 "$build"/reports/* | head -n 400
    echo "The sanitizers' reports are in $build/reports." >&2
    exit 1
fi
exit $status
