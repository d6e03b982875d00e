"""The typed API from another project: the guide, each way of finding the package, and what must not compile."""
import json
import re
import shlex
import shutil
import subprocess

import pytest

# One rank of an exchange. The other rank is built separately, with different names for the same types.
EXCHANGE_PROGRAM = """
#include <mpisafe/typed.hpp>
struct NAME { INTEGER id; std::vector<double> values; };
MPISAFE_RECORD(NAME, id, values);
int main(int argc, char** argv) {
    return mpisafe::typed::run(argc, argv, [](auto& world) {
        NAME in;
        const int peer = 1 - world.rank();
        world.exchange(mpisafe::typed::sending(NAME{world.rank(), {0.5}}, peer), mpisafe::typed::receiving(in, peer));
        return in.id == peer && in.values == std::vector{0.5} ? 0 : 1;
    });
}
"""

DECLARATIONS = """
#include <mpisafe/typed.hpp>
using namespace mpisafe::typed;
struct Undeclared { int a; };
struct Linked { int a; float* next; };
struct Viewing { std::string_view text; };
struct Tree { std::vector<Tree> children; };
struct Referring { int& a; };
MPISAFE_RECORD(Linked, a, next);
MPISAFE_RECORD(Viewing, text);
MPISAFE_RECORD(Tree, children);
MPISAFE_RECORD(Referring, a);
struct Incomplete { int a; int* b; };
"""

MISUSES = {
    "int* pointer = nullptr; world.send(pointer, 0);": "a pointer cannot be sent",
    "world.send(std::vector<Linked>(), 0);": "a pointer cannot be sent",
    "world.send(std::make_unique<int>(), 0);": "a pointer cannot be sent",
    "world.send(Undeclared(), 0);": "declare its members with MPISAFE_RECORD",
    "world.send(Viewing(), 0);": "a view inside a message",
    "world.send(Tree(), 0);": "contains itself",
    "int a = 0; world.send(Referring{a}, 0);": "no member is const or a reference",
    "world.send(std::tuple<>(), 0);": "an empty type",
    "world.send<Encoding::flat>(std::vector<std::string>(), 0);": "this encoding cannot carry the type",
    "const int a = 0; world.receive(a, 0);": "into a const buffer",
    "world.receive(std::vector<int>(), 0);": "into a temporary",
    "int a[2]{}; (void)world.isend(std::span(a), 0);": "owns its elements",
    "(void)world.ireceive<std::span<char>>(0);": "owns its elements",
    "(void)world.allreduce(1.5, bit_or);": "not defined on the type",
    "auto kept = sending(1, 0); world.exchange(std::move(kept));": "deleted",
}


def run_checked(*command):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stdout + result.stderr
    return result


def configure(directory, cmake_lists, sources, *options):
    directory.mkdir()
    (directory / "CMakeLists.txt").write_text(cmake_lists)
    for name, text in sources.items():
        (directory / name).write_text(text)
    run_checked("cmake", "-S", directory, "-B", directory / "build", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", *options)
    return directory / "build"


def build(*arguments):
    directory = configure(*arguments)
    run_checked("cmake", "--build", directory, "--parallel", "2")
    return directory


def publish_sources(repository, directory):
    """Commits the current sources to a new git repository, since the checkout need not be one, and returns its URL."""
    run_checked("git", "init", "--bare", "--initial-branch=main", directory)
    git = ["git", "-C", repository, f"--git-dir={directory}", "--work-tree=.",
           "-c", "user.name=test", "-c", "user.email="]
    run_checked(*git, "add", "CMakeLists.txt", "cmake", "safety")
    run_checked(*git, "commit", "--no-gpg-sign", "--message=Sources")
    return directory.as_uri()


@pytest.fixture(scope="module")
def guide(repository):
    """The guide's CMakeLists.txt, and for each program its source and what it prints."""
    blocks = re.findall(r"^```(\w+)\n(.*?)^```", (repository / "docs/typed.md").read_text(), re.M | re.S)
    programs = {re.match(r"// (\w+)\.cpp", text)[1]: (text, blocks[index + 1][1])
                for index, (language, text) in enumerate(blocks) if language == "cpp"}
    return dict(blocks)["cmake"], programs


@pytest.fixture(scope="module")
def build_tree(mpisafe):
    return mpisafe.path.parents[1]


def test_guide_examples_with_relocated_package_print_documented_output(guide, build_tree, repository, mpis, tmp_path):
    run_checked("cmake", "--install", build_tree / "safety/typed", "--prefix", tmp_path / "first prefix")
    prefix = (tmp_path / "first prefix").rename(tmp_path / "moved prefix")
    # The package names each MPI at its own path, and ./add-mpis.sh installs libraries under build/.
    package_text = "".join(file.read_text() for file in prefix.rglob("*.cmake"))
    for definition in build_tree.glob("added-mpis/*.json"):
        if mpi_prefix := json.loads(definition.read_text())["prefix"]:
            package_text = package_text.replace(mpi_prefix, "")
    assert "mpisafe::typed" in package_text and str(repository) not in package_text
    cmake_lists, programs = guide
    assert list(programs) == ["first", "halo", "direct"]
    target_commands = cmake_lists[cmake_lists.index("add_executable"):]
    cmake_lists += "".join(target_commands.replace("first", name) for name in list(programs)[1:])
    built = build(tmp_path / "user", cmake_lists, {f"{name}.cpp": source for name, (source, _) in programs.items()},
                  f"-DCMAKE_PREFIX_PATH={prefix}", f"-DMPISAFE_MPI={mpis[0].name}",
                  "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Werror")
    for name, (_, output) in programs.items():
        result = mpis[0].launch(2, built / name, env={"UCX_NET_DEVICES": "lo"})
        assert (result.returncode, result.stdout) == (0, output), result.stderr


def test_installed_headers_are_under_mpisafe_with_private_ones_in_detail(build_tree, tmp_path):
    run_checked("cmake", "--install", build_tree / "safety/typed", "--prefix", tmp_path)
    assert {path.name for path in (tmp_path / "include").glob("*")} == {"mpisafe"}
    assert {path.name for path in (tmp_path / "include/mpisafe").glob("*")} == {"typed", "typed.hpp"}
    assert {path.name for path in (tmp_path / "include/mpisafe/typed").glob("*")} == {
        "borrowed_transfer.hpp", "communicator.hpp", "error.hpp", "mpi_communicator.hpp", "record.hpp", "reduction.hpp",
        "request.hpp", "run.hpp", "transport.hpp", "types.hpp", "ucx_communicator.hpp", "detail"}


def test_build_tree_and_fetched_programs_interoperate(guide, build_tree, repository, mpis, tmp_path):
    mpi = mpis[-1]
    compiler = [f"-DCMAKE_CXX_COMPILER={clang}"] if (clang := shutil.which("clang++")) else []
    one = build(tmp_path / "one", guide[0], {"first.cpp": EXCHANGE_PROGRAM}, f"-Dmpisafe_DIR={build_tree}",
                f"-DMPISAFE_MPI={mpi.name}", "-DCMAKE_CXX_FLAGS=-DNAME=One -DINTEGER=long", *compiler)
    url = publish_sources(repository, tmp_path / "mpisafe.git")
    fetch = (f'include(FetchContent)\nFetchContent_Declare(mpisafe GIT_REPOSITORY "{url}" GIT_TAG main)\n'
             "FetchContent_MakeAvailable(mpisafe)")
    other = build(tmp_path / "other", guide[0].replace("find_package(mpisafe REQUIRED)", fetch),
                  {"first.cpp": EXCHANGE_PROGRAM},
                  f"-DMPISAFE_ONLY={mpi.name}", f"-DMPISAFE_{mpi.name}_COMPILER={mpi.manifest['compiler']}",
                  "-DCMAKE_CXX_FLAGS=-DNAME=Other '-DINTEGER=long long'", "-DCMAKE_DISABLE_FIND_PACKAGE_benchmark=ON")
    result = mpi.launch(1, one / "first", ":", "-n", 1, other / "first")
    assert result.returncode == 0, result.stderr


def test_each_misuse_gives_one_compile_error(guide, build_tree, tmp_path):
    lines = [f"void misuse{number}(MpiCommunicator& world) {{ {code} }}" for number, code in enumerate(MISUSES)]
    source = "\n".join([DECLARATIONS, *lines, "MPISAFE_RECORD(Incomplete, a);",
                        "void send_incomplete(MpiCommunicator& world) { world.send(Incomplete(), 0); }\n"])
    directory = configure(tmp_path / "user", guide[0], {"first.cpp": source}, f"-Dmpisafe_DIR={build_tree}")
    command = shlex.split(json.loads((directory / "compile_commands.json").read_text())[0]["command"])
    output = subprocess.run([*command, "-fsyntax-only"], cwd=directory, capture_output=True, text=True,
                            timeout=300).stderr

    errors = {}  # by the line of the source that led to them
    for line in output.splitlines():
        if location := re.search(r"first\.cpp:(\d+):\d+:( +required from here| error)", line):
            source_line = source.splitlines()[int(location[1]) - 1]
        if " error: " in line:
            errors.setdefault(source_line, []).append(line)
    for line, expected in zip(lines, MISUSES.values()):
        assert [expected in error for error in errors.get(line, [])] == [True], (line, output)
    assert "structured binding" in output
