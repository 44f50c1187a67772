"""What `meson install` puts in place, and the examples of the docs, run against it."""

import os
import re
import subprocess
import sys

import pytest
from serving import PROGRAM, ROOT


def examples(page, language):
    text = (ROOT / "docs" / page).read_text()
    blocks = re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    assert blocks
    return "\n".join(blocks)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    install = ["meson", "install", "-C", PROGRAM.parent, "--no-rebuild", "--destdir", folder]
    subprocess.run(install, check=True, stdout=subprocess.DEVNULL)
    return folder


@pytest.fixture
def run(root, tmp_path):
    library = next(root.rglob("libspdlrr.so"))
    environment = {
        **os.environ,
        "PATH": f"{next(root.rglob('bin'))}:{os.environ['PATH']}",
        "LD_LIBRARY_PATH": str(library.parent),
        "PKG_CONFIG_PATH": str(library.parent / "pkgconfig"),
        "PKG_CONFIG_SYSROOT_DIR": str(root),
        "PYTHONPATH": str(ROOT / "python"),
    }
    options = {"cwd": tmp_path, "env": environment, "text": True, "timeout": 120}
    return lambda *words: subprocess.check_output(words, **options)


def test_the_library_exports_its_header_and_nothing_else(root, run):
    symbols = run("nm", "-D", "--defined-only", next(root.rglob("libspdlrr.so")))
    declared = re.findall(r"\b(spdlrr_\w+)\(", next(root.rglob("spdlrr.h")).read_text())
    assert {line.split()[-1] for line in symbols.splitlines()} == set(declared)


def test_the_manual_and_the_completion_are_installed(root):
    assert ".SS spdlrr run" in next(root.rglob("man1/spdlrr.1")).read_text()
    assert "complete " in next(root.rglob("completions/spdlrr.bash")).read_text()


def test_the_c_example_builds_through_pkg_config(run, tmp_path):
    (tmp_path / "example.c").write_text(examples("c-library.md", "c"))
    output = run("bash", "-ec", examples("c-library.md", "sh"))
    assert output == "first in cluster 0, last in cluster 1\n"


def test_the_python_examples_run(run):
    checks = "assert cuts == [(20, 20)] and blocks.shape == (16, 5, 5) and W.shape == (100, 100)"
    assert "(120, 120)" in run(sys.executable, "-c", examples("python.md", "python") + checks)


def test_the_examples_of_files_run(run):
    output = run("bash", "-ec", examples("files.md", "sh"))
    assert re.findall(r"^points +(\d+)", output, re.MULTILINE) == ["3", "19"]
