"""Fixtures for the end-to-end tests. They use the build in $MPISAFE_BUILD, or else in build/.
They run on the MPIs named in $MPISAFE_TEST_MPIS, or else on all but those of `mpisafe add`.

mpisafe     mpisafe("list") runs the command and returns a CompletedProcess with text output
mpi         each MPI of the build in turn: .name, .directory, .layer, .compile(source), .launch(ranks, command...)
mpis        all of them, as a list
run_command run_command("ls", "-l") runs any other command likewise
repository  the root of the checkout
validate    validate(document, "bench") checks a document against results/bench.schema.json
"""
import hashlib
import json
import os
import subprocess
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("MPISAFE_BUILD", REPOSITORY / "build")).resolve()
SELECTED_MPIS = os.environ.get("MPISAFE_TEST_MPIS", "").split()
MANIFESTS = [path for path in sorted(BUILD.glob("lib/mpisafe/*/mpi.json"))
             if (path.parent.name in SELECTED_MPIS if SELECTED_MPIS else "added" not in json.loads(path.read_text()))]
if not MANIFESTS:
    raise pytest.UsageError(f"there is no build in {BUILD}; run ./test.sh or set MPISAFE_BUILD")


def run(*command, env=None, timeout=120, input="", **options):
    """Runs a command with `env` added to the environment. On timeout, SIGTERM lets it terminate its ranks."""
    with subprocess.Popen([str(word) for word in command], env={**os.environ, **(env or {})}, text=True,
                          errors="replace", stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                          **options) as process:
        try:
            output, errors = process.communicate(input, timeout=timeout)
        except subprocess.TimeoutExpired:
            process.terminate()
            pytest.fail(f"{command} ran for over {timeout} s:\n" + "\n".join(process.communicate()))
    return subprocess.CompletedProcess(command, process.returncode, output, errors)


class Command:
    path = BUILD / "bin" / "mpisafe"

    def __call__(self, *arguments, **options):
        return run(self.path, *arguments, **options)


class Mpi:
    def __init__(self, manifest, temporary_directory):
        self.manifest = json.loads(manifest.read_text())
        self.name = self.manifest["name"]
        self.features = self.manifest["features"]
        self.launcher = self.manifest["launcher"]
        self.directory = manifest.parent
        self.layer = self.directory / "libmpisafe.so"
        self.temporary_directory = temporary_directory

    def compile(self, source, *flags):
        """Builds a C file with this MPI's wrapper, once, and returns the program's path."""
        key = hashlib.sha256(repr((Path(source).read_bytes(), source, flags)).encode()).hexdigest()[:12]
        program = self.temporary_directory / key / Path(source).stem
        if not program.exists():
            program.parent.mkdir(exist_ok=True)
            # conda-forge's wrappers name a compiler of their own, and its libraries are on no search path.
            prefix_flags = [f"-Wl,-rpath,{Path(self.manifest['library']).parent}"] if SELECTED_MPIS else []
            result = run(self.manifest["compiler"], "-g", "-pthread", source, "-o", program, *flags, *prefix_flags,
                         env={"MPICH_CC": "gcc", "OMPI_CC": "gcc"} if SELECTED_MPIS else {})
            assert result.returncode == 0, result.stderr
        return program

    def launch(self, ranks, *command, layer=False, env=None, **options):
        """Starts ranks with the MPI's own launcher, under the layer if asked. `env` reaches every rank."""
        launcher = [BUILD / "lib/mpisafe/mpisafe-supervisor", os.getpid(), self.launcher]
        defaults = {}
        if self.manifest["launcher_kind"] == "open-mpi":
            launcher += ["--oversubscribe", "--bind-to", "none"]
            defaults = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1", "OMPI_MCA_pml": "ob1",
                        "OMPI_MCA_odls_base_sigkill_timeout": "0",
                        "OMPI_MCA_orte_tmpdir_base": str(self.temporary_directory)}
        if layer:  # by name, as LD_PRELOAD cannot hold a path with spaces
            assert self.layer.exists()
            directories = filter(None, [str(self.directory), os.environ.get("LD_LIBRARY_PATH")])
            preloaded = filter(None, [os.environ.get("MPISAFE_TEST_SANITIZER_RUNTIME"), self.layer.name])
            command = ("env", f"LD_LIBRARY_PATH={':'.join(directories)}", f"LD_PRELOAD={':'.join(preloaded)}", *command)
        return run(*launcher, "-n", ranks, *command, env={**defaults, **(env or {})}, **options)


@pytest.fixture(scope="session")
def repository():
    return REPOSITORY


@pytest.fixture(scope="session")
def run_command():
    return run


@pytest.fixture(scope="session")
def mpisafe():
    return Command()


@pytest.fixture(scope="session")
def mpis(tmp_path_factory):
    return [Mpi(manifest, tmp_path_factory.mktemp(manifest.parent.name)) for manifest in MANIFESTS]


@pytest.fixture(scope="session", params=range(len(MANIFESTS)), ids=[path.parent.name for path in MANIFESTS])
def mpi(request, mpis):
    return mpis[request.param]


@pytest.fixture(scope="session")
def validate():
    import jsonschema

    def check(document, name):
        file = REPOSITORY / "results" / f"{name}.schema.json"
        schema = json.loads(file.read_text())
        jsonschema.validate(document, schema, resolver=jsonschema.RefResolver(file.as_uri(), schema))
    return check
