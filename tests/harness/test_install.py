"""Each way of installing gives a tree that an ordinary user can work with, away from the checkout."""
import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

NOBODY = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}


def run_checked(*command):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def pack(build, generator, pattern, shared_directory):
    run_checked("cpack", "--config", build / "CPackConfig.cmake", "-G", generator, "-B", shared_directory / "packages")
    return next((shared_directory / "packages").glob(pattern))


def install_from_cmake(build, shared_directory):
    run_checked("cmake", "--install", build, "--prefix", shared_directory / "first place")
    return (shared_directory / "first place").rename(shared_directory / "second place")


def install_from_tarball(build, shared_directory):
    run_checked("tar", "-xf", pack(build, "TGZ", "*.tar.gz", shared_directory), "-C", shared_directory)
    return next(shared_directory.glob("mpisafe-*"))


def install_from_deb(build, shared_directory):
    if not shutil.which("dpkg-shlibdeps"):
        pytest.skip("needs dpkg-dev")
    package = pack(build, "DEB", "*.deb", shared_directory)
    assert {"libfmt", "python3-matplotlib"} <= set(
        re.findall("libfmt|python3-matplotlib", run_checked("dpkg-deb", "--field", package, "Depends")))
    assert run_checked("dpkg-deb", "--field", package, "Recommends").strip() == "libcereal-dev, libucx-dev"
    run_checked("dpkg-deb", "--extract", package, shared_directory / "root")
    return shared_directory / "root/usr"


def find_broken_links(manual):
    links = [(page, target) for page in manual.rglob("*.md")
             for target in re.findall(r"\]\(([^):# ]+)(?:#[^)]*)?\)", page.read_text())]
    assert links
    return [(page.name, target) for page, target in links if not (page.parent / target).exists()]


@pytest.fixture
def shared_directory():
    with tempfile.TemporaryDirectory() as directory:  # pytest's own are closed to other users
        os.chmod(directory, 0o755)
        yield Path(directory)


@pytest.mark.parametrize("install", [install_from_cmake, install_from_tarball, install_from_deb])
def test_main_job_runs_from_an_installed_tree(install, mpisafe, mpis, repository, program_source, shared_directory):
    build = mpisafe.path.parents[1]
    prefix = install(build, shared_directory)
    assert [file for file in prefix.rglob("*") if file.is_symlink()] == []
    assert find_broken_links(prefix / "share/doc/mpisafe") == []
    assert (prefix / "share/bash-completion/completions/mpisafe").read_text() == mpisafe("completion", "bash").stdout
    for directory in (prefix / "lib/mpisafe" / mpi.name for mpi in mpis):
        assert {file.name for file in (build / directory.relative_to(prefix)).glob("mpisafe-*")} == {
            file.name for file in directory.glob("mpisafe-*")}
        binaries = [*directory.glob("mpisafe-*"), directory / "libmpisafe.so"]
        assert str(repository) not in run_checked("readelf", "--dynamic", *binaries)

    home = shared_directory / "home"
    home.mkdir()
    home.chmod(0o777)

    def installed(*arguments):
        result = mpisafe(*arguments, executable=prefix / "bin/mpisafe", cwd=home,
                         env={"HOME": str(home), "PATH": "/usr/bin:/bin"}, **NOBODY)
        assert result.returncode == 0, result.stdout + result.stderr
        return result

    mpi = mpis[-1 if install is install_from_deb else 0]
    case = installed("conform", "--list", "--quick", "--filter", "type").stdout.split()[0]
    benchmark = installed("bench", "--list", "--quick", "--filter", "*latency*").stdout.split()[0]
    installed("all", "--mpi", mpi.name, "--filter", case, "--filter", benchmark, "--out", "out")
    assert case in (home / "out/report.html").read_text() and list(home.glob("out/figures/*.pdf"))

    columns = json.loads((home / "out/conformance.json").read_text())["columns"]
    assert {shlex.split(column["reproduce"])[0] for column in columns} == {str(prefix / "bin/mpisafe")}

    program = shutil.copy(mpi.compile(program_source.with_name("startup.c")), shared_directory)
    os.chmod(program, 0o755)
    result = installed("run", "-n", 2, program, "sum")
    assert result.stdout == "sum 2\n" and "4 calls checked" in result.stderr
    assert installed("exec", "--findings-dir", "logs", program, "sum").stdout == "sum 1\n"
    assert "calls checked" in installed("summary", "logs").stderr
