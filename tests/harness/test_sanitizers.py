"""Programs built with AddressSanitizer or ThreadSanitizer run under `run` and `exec` with no setting."""
import shlex
import shutil
import subprocess

import pytest

# Both MPIs leak at exit, with or without the layer.
NO_LEAK_CHECK = {"ASAN_OPTIONS": "detect_leaks=0"}
RUNTIME_FLAGS = {("gcc", "shared"): [], ("gcc", "static"): ["-static-libasan", "-static-libtsan"],
                 ("clang", "shared"): ["-shared-libsan"], ("clang", "static"): []}


@pytest.fixture
def compile_sanitized(mpi, program_source, run_command, tmp_path):
    def compile_program(compiler="gcc", linkage="shared", sanitizer="address", extra_source=""):
        if not shutil.which(compiler):
            pytest.skip(f"needs {compiler}")
        flags = list(RUNTIME_FLAGS[compiler, linkage])
        if compiler == "clang":
            flags.append("-Wl,-rpath," + subprocess.check_output(["clang", "-print-runtime-dir"], text=True).strip())
        (tmp_path / "program.c").write_text(program_source.read_text() + extra_source)
        result = run_command(mpi.manifest["compiler"], "-g", f"-fsanitize={sanitizer}", *flags, "program.c", "-o",
                             "program", env={"OMPI_CC": compiler, "MPICH_CC": compiler}, cwd=tmp_path)
        assert result.returncode == 0, result.stderr
        return tmp_path / "program"
    return compile_program


@pytest.mark.parametrize("sanitizer", ["address", "thread"])
@pytest.mark.parametrize("compiler, linkage", RUNTIME_FLAGS)
def test_sanitized_program_is_checked_by_run_and_exec(run, mpisafe, mpi, compile_sanitized, compiler, linkage,
                                                      sanitizer):
    program = compile_sanitized(compiler, linkage, sanitizer)
    if sanitizer == "thread" and mpi.launch(2, program, "clean").returncode != 0:
        pytest.skip("the program fails on this MPI without the layer too")
    result, report = run(program, "clean", env=NO_LEAK_CHECK)
    assert (result.returncode, report["checked"]) == (0, 3), result.stderr
    result = mpi.launch(2, mpisafe.path, "exec", program, "mismatch-ignored", env=NO_LEAK_CHECK)
    assert result.returncode == 0 and "error[type-mismatch]" in result.stderr, result.stderr


def test_script_that_replaces_asan_options_runs(run, compile_sanitized, tmp_path):
    program = compile_sanitized()
    script = tmp_path / "job.sh"
    script.write_text(f"#!/bin/sh\nexport ASAN_OPTIONS=detect_leaks=0\n{shlex.quote(str(program))} clean\n")
    script.chmod(0o755)
    for command in [script], ["env", "ASAN_OPTIONS=detect_leaks=0", program, "clean"]:
        result, report = run(*command)
        assert (result.returncode, report["checked"]) == (0, 3), result.stderr


def test_program_with_own_default_options_runs(run, compile_sanitized):
    program = compile_sanitized(extra_source='const char* __asan_default_options(void) { return "detect_leaks=0"; }')
    result, report = run(program, "clean")
    assert (result.returncode, report["checked"]) == (0, 3), result.stderr


@pytest.mark.parametrize("preloads_runtime", [False, True])
def test_heap_overflow_is_reported_with_users_options_and_preload(mpisafe, compile_sanitized, preloads_runtime):
    program = compile_sanitized(
        extra_source="__attribute__((destructor)) void overflow(void) { ((volatile char*)malloc(1))[1] = 0; }")
    runtime = subprocess.check_output(["gcc", "-print-file-name=libasan.so"], text=True).strip()
    result = mpisafe("exec", program, "idle", env={"ASAN_OPTIONS": "detect_leaks=0:exitcode=42",
                                                   "LD_PRELOAD": runtime if preloads_runtime else ""})
    assert result.returncode == 42 and "heap-buffer-overflow" in result.stderr, result.stderr
