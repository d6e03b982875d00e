import shutil
import subprocess

import pytest


def test_exec_checks_the_program_under_its_own_launcher(mpisafe, mpi, mpi_program):
    result = mpi.launch(2, mpisafe.path, "exec", mpi_program, "mismatch-ignored")
    assert "mpisafe: error[type-mismatch]" in result.stderr


def test_mpi_is_found_through_another_library(mpisafe, mpi, program_source, tmp_path):
    library = mpi.compile(program_source, "-shared", "-fPIC")
    subprocess.run(["cc", library, "-o", tmp_path / "indirect"], check=True)  # even main() is in the library
    result = mpisafe("run", "-n", 2, "indirect", "clean", cwd=tmp_path)
    assert result.returncode == 0 and f"ranks of {mpi.name}" in result.stderr


def test_script_gets_the_layer_of_its_launcher(mpisafe, mpi, mpis, mpi_program):
    if sum(other.manifest["launcher_kind"] == mpi.manifest["launcher_kind"] for other in mpis) > 1:
        pytest.skip("two MPIs share this kind of launcher")
    result = mpi.launch(2, mpisafe.path, "exec", "sh", "-c", '"$0" mismatch-ignored', mpi_program)
    assert "mpisafe: error[type-mismatch]" in result.stderr


def test_wrong_launcher_is_named(mpisafe, mpi, mpi_program, other_mpi):
    result = other_mpi.launch(1, mpisafe.path, "exec", mpi_program, "clean")
    assert result.returncode != 0 and f"use {mpi.launcher}" in result.stderr


def test_program_replaces_the_command_and_keeps_its_flags(mpisafe, mpi):
    script = 'echo "$$ $* ${MPISAFE_STRICT:-unset}"; exit 9'
    command = [mpisafe.path, "exec", "--mpi", mpi.name, "sh", "-c", script, "sh", "--strict", "--help"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.communicate(timeout=60)[0] == f"{process.pid} --strict --help unset\n"
    assert process.returncode == 9


def test_existing_preload_is_kept(mpisafe, mpi):
    result = mpisafe("exec", "--mpi", mpi.name, "printenv", "LD_PRELOAD", env={"LD_PRELOAD": "libm.so.6"})
    assert result.stdout.startswith("libm.so.6:") and result.stdout.endswith("libmpisafe.so\n")


@pytest.mark.parametrize("flags, value", [([], "yes"), (["--shared-memory"], "true"), (["--no-shared-memory"], "false"),
                                          (["--shared-memory=0"], "0"), (["--shared-memory=off"], "off"),
                                          (["--shared-memory", "--no-shared-memory"], "false")])
def test_flag_overrides_variable(mpisafe, mpis, flags, value):
    result = mpisafe("exec", *flags, "--mpi", mpis[0].name, "printenv", "MPISAFE_SHARED_MEMORY",
                     env={"MPISAFE_SHARED_MEMORY": "yes"})
    assert result.stdout == value + "\n"


def test_build_moved_to_path_with_spaces_works(mpisafe, mpi, mpi_program, tmp_path):
    moved = tmp_path / "my tools"
    shutil.copytree(mpisafe.path.parent, moved / "bin")
    shutil.copytree(mpi.directory.parent, moved / "lib/mpisafe", symlinks=True)
    result = mpi.launch(2, moved / "bin/mpisafe", "exec", mpi_program, "mismatch-ignored")
    assert "mpisafe: error[type-mismatch]" in result.stderr


def test_unknown_mpi_library_is_refused(mpisafe, assert_user_error, tmp_path):
    library = tmp_path / "libmpi.so.999"
    subprocess.run(["cc", "-shared", "-xc", "-", "-o", library], input=b"int main(void) { return 0; }", check=True)
    subprocess.run(["cc", library, "-o", tmp_path / "program"], check=True)
    assert_user_error(mpisafe("exec", tmp_path / "program"), library, "no layer")


def test_exec_with_ambiguous_mpi_fails(mpisafe, mpis, assert_user_error):
    if len(mpis) < 2:
        pytest.skip("needs two MPIs")
    assert_user_error(mpisafe("exec", "true"), "--mpi")
