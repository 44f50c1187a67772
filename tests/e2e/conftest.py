"""Runs the program that $SPDLRR names (by default build/spdlrr) in each test's own folder."""

import json
import os
import signal
import subprocess

import pytest
from serving import PROGRAM

# The Python package runs from its sources, on the library of the same build.
os.environ.setdefault("SPDLRR_LIBRARY", str(PROGRAM.parent / "include" / "libspdlrr.so"))

# A shell starts background jobs with Ctrl-C ignored, and the program would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


class Program:
    path = PROGRAM

    def __init__(self, folder):
        self.folder = folder
        self.started = []

    def command(self, *arguments):
        return [str(self.path), *map(str, arguments)]

    def __call__(self, *arguments, status=0, **options):
        """Run to the end and check the exit status. `options` go to subprocess.run."""
        options = {"cwd": self.folder, "text": True, "timeout": 120, **options}
        done = subprocess.run(self.command(*arguments), capture_output=True, **options)
        assert done.returncode == status, done.stderr
        return done

    def json(self, *arguments, **options):
        """The object that the command prints under --json."""
        return json.loads(self(*arguments, "--json", **options).stdout)

    def error(self, *arguments, status=1, **options):
        """The message of a command that fails."""
        return self.json(*arguments, status=status, **options)["error"]

    def start(self, *arguments, **options):
        """Start in the background. A process that outlives the test is killed."""
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        options = {"cwd": self.folder, "text": True, **pipes, **options}
        self.started.append(subprocess.Popen(self.command(*arguments), **options))
        return self.started[-1]

    def stop(self):
        for process in self.started:
            with process:
                process.kill()


@pytest.fixture
def spdlrr(tmp_path, monkeypatch):
    """The program. The test runs in the same fresh folder, so plain file names serve both."""
    monkeypatch.chdir(tmp_path)
    program = Program(tmp_path)
    yield program
    program.stop()
