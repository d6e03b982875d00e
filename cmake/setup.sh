# Sourced by the scripts, from the root of the checkout: installs packages, and builds.

build_packages=(
    g++ cmake make ninja-build
    libopenmpi-dev openmpi-bin libmpich-dev mpich libucx-dev libboost-mpi-dev
    libbenchmark-dev libboost-dev libcereal-dev libcli11-dev libfmt-dev libpugixml-dev libtomlplusplus-dev nlohmann-json3-dev
    python3 python3-jinja2 python3-jsonschema python3-matplotlib
)
test_packages=(
    clang libclang-rt-dev dpkg-dev file gfortran git hpcc iproute2 lammps lammps-examples libgtest-dev python3-mpi4py python3-pytest
    libhdf5-openmpi-dev libpetsc-real-dev libpetsc3.18-dev-examples pkg-config
    quantum-espresso quantum-espresso-data scalapack-mpi-test valgrind
)

# install_packages PACKAGE...
install_packages() {
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not a Debian system, so nothing is installed; docs/building.md lists what the build needs." >&2
        return
    fi
    local package missing=()
    for package in "$@"; do
        [[ $(dpkg-query --show --showformat='${db:Status-Status} ' "$package" 2>/dev/null) =~ (^| )installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0

    local install=(apt-get install --yes --no-install-recommends "${missing[@]}")
    if (($(id -u) != 0)); then
        echo "Some Debian packages are missing. Install them, then run this script again:" >&2
        echo "  sudo apt-get update && sudo ${install[*]}" >&2
        exit 2
    fi
    echo "Installing the missing Debian packages: ${missing[*]}"
    # One unreachable source fails the update, yet the others may serve.
    apt-get update || true
    DEBIAN_FRONTEND=noninteractive "${install[@]}"
}

# As many jobs as there are processors, but no more than one for each GiB of free memory.
get_parallel_job_count() {
    local by_memory
    by_memory=$(awk '/^MemAvailable/ { print int($2 / 1048576) }' /proc/meminfo)
    ((by_memory >= 1)) || by_memory=1
    echo $(($(nproc) < by_memory ? $(nproc) : by_memory))
}

# configure CMAKE_OPTION...
configure() {
    # CMake refuses a cache that was made for another path, as after the checkout is moved or copied.
    if [[ -f build/CMakeCache.txt ]] &&
        ! [[ $(sed -n 's/^CMAKE_HOME_DIRECTORY:INTERNAL=//p' build/CMakeCache.txt) -ef . ]]; then
        echo "build/ was configured for another directory; configuring it from scratch."
        rm -rf build/CMakeCache.txt build/CMakeFiles
    fi
    # CMake reads this variable only for a new build directory, so one that the user configured keeps its generator.
    if command -v ninja >/dev/null; then
        export CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}
    fi
    cmake -S . -B build "$@"
}

# compile BUILD_OPTION...
compile() { cmake --build build --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(get_parallel_job_count)}" "$@"; }
