"""How CMake finds MPIs, and how the scripts install packages."""
import json
import os
import shutil
import subprocess

import pytest


@pytest.fixture
def configure(repository, tmp_path):
    """Configures just the search for MPIs. Returns CMake's errors, and the manifests by name."""
    source = tmp_path / "a checkout"
    shutil.copytree(repository / "cmake", source / "cmake")
    (source / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.25)\nproject(search C)\ninclude(cmake/MpiLibraries.cmake)\n")

    def run(*options, path=os.environ["PATH"]):
        result = subprocess.run(["cmake", "-S", source, "-B", source / "build", *options], capture_output=True,
                                text=True, env={**os.environ, "PATH": path}, timeout=120)
        manifests = [json.loads(file.read_text()) for file in source.glob("build/lib/mpisafe/*/mpi.json")]
        return " ".join(result.stderr.split()), {manifest["name"]: manifest for manifest in manifests}
    return run


@pytest.fixture
def module(mpis, tmp_path):
    """The bin directory of a cluster's MPI module."""
    directory = tmp_path / "module" / "bin"
    directory.mkdir(parents=True)
    for name, key in (("mpicc", "compiler"), ("mpirun", "launcher")):
        (directory / name).write_text(f'#!/bin/sh\nexec "{mpis[0].manifest[key]}" "$@"\n')
        (directory / name).chmod(0o755)
    return directory


def test_loaded_module_is_found_with_its_own_launcher(configure, module, mpis):
    errors, found = configure("-DMPISAFE_ONLY=default", path=f"{module}:{os.environ['PATH']}")
    assert list(found) == ["default"], errors
    assert found["default"]["launcher"] == str(module / "mpirun")
    assert found["default"]["version"] == mpis[0].manifest["version"]


def test_mpi_given_by_name_replaces_an_earlier_choice(configure, module):
    for name in ("first", "vendor-5.1"):
        errors, found = configure(f"-DMPISAFE_{name}_COMPILER={module}/mpicc", f"-DMPISAFE_ONLY={name}")
        assert list(found) == [name], errors


def test_configure_with_missing_wrapper_or_launcher_names_it(configure, module):
    assert "no compiler wrapper '/gone/mpicc'" in configure("-DMPISAFE_mine_COMPILER=/gone/mpicc")[0]
    (module / "mpirun").unlink()
    assert "-DMPISAFE_mine_LAUNCHER=" in configure(f"-DMPISAFE_mine_COMPILER={module}/mpicc")[0]


def test_absence_of_any_mpi_is_explained(configure):
    configure("-DMPISAFE_ONLY=stop-after-finding-the-compiler")
    errors, _ = configure("-UMPISAFE_ONLY", "-UMPI_C_COMPILER", f"-DCMAKE_FIND_ROOT_PATH={os.devnull}",
                          "-DCMAKE_FIND_ROOT_PATH_MODE_PROGRAM=ONLY")
    assert "No MPI library was found" in errors


@pytest.mark.parametrize("user", [0, 1000])
def test_only_missing_packages_are_installed_and_only_by_root(repository, user):
    if not shutil.which("dpkg-query"):
        pytest.skip("needs Debian")
    script = f"""set -euo pipefail; source cmake/setup.sh
        id() {{ echo {user}; }}; apt-get() {{ echo "ran $*"; }}; install_packages bash mpisafe-absent"""
    result = subprocess.run(["bash", "-c", script], cwd=repository, capture_output=True, text=True, timeout=60)
    install = "install --yes --no-install-recommends mpisafe-absent\n"
    if user == 0:
        assert result.returncode == 0 and f"ran update\nran {install}" in result.stdout
    else:
        assert result.returncode == 2 and result.stdout == "" and f"sudo apt-get {install}" in result.stderr


def test_configure_with_prefix_finds_launcher(configure, module):
    errors, found = configure(f"-DMPISAFE_mine_PREFIX={module.parent}", "-DMPISAFE_ONLY=mine")
    assert found["mine"]["launcher"] == str(module / "mpirun"), errors


@pytest.fixture
def add(configure, mpisafe, mpis, tmp_path):
    """Runs the command in a build that has nothing to compile. Returns its result and the build's lib/mpisafe."""
    configure(f"-DMPISAFE_ONLY={mpis[0].name}", f"-DMPISAFE_{mpis[0].name}_COMPILER={mpis[0].manifest['compiler']}")
    build = tmp_path / "a checkout" / "build"
    shutil.copytree(mpisafe.path.parent, build / "bin")
    for name in ("mpisafe-supervisor", "libmpisafe-asan-options.so"):
        shutil.copy(mpisafe.path.parents[1] / "lib/mpisafe" / name, build / "lib/mpisafe")
    return lambda *arguments: (mpisafe(*arguments, executable=build / "bin/mpisafe"), build / "lib/mpisafe")


def test_library_from_a_file_is_launched_as_the_file_says(add, module, mpis, tmp_path):
    (module / "mpirun").write_text('#!/bin/sh\necho "HYDRA $SITE: $*"\n')
    (tmp_path / "site.toml").write_text(
        '\ufeff[mpi.site]\r\nprefix = "module"\r\nlauncher_arguments = ["-x", "a b"]\r\nhosts = ["h1", "h2"]\r\n'
        'environment = { SITE = "one;two" }\r\n')
    result, support = add("add", tmp_path / "site.toml")
    assert result.returncode == 0 and str(module / "mpirun") in result.stdout, result.stderr
    shutil.copy(mpis[0].layer, support / "site")
    launch = add("run", "--mpi", "site", "-n", 2, "--findings-dir", tmp_path / "logs", "true")[0].stdout
    assert launch.startswith("HYDRA one;two: -hosts h1,h2 -x a b -n 2 env ") and " SITE=one;two " in launch
    assert "--bench" in add("bench", "--mpi", "site", "--list")[0].stderr
    assert "site" not in [line.split()[0] for line in add("remove", "site")[0].stdout.splitlines()]


def test_library_that_cannot_be_used_leaves_the_build_working(add, tmp_path):
    before = add("list")[0].stdout
    result = add("add", "empty", "--prefix", tmp_path)[0]
    assert result.returncode == 2 and "no compiler wrapper" in result.stderr
    assert add("list")[0].stdout == before != ""
