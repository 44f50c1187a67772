"""What all commands share."""

import contextlib
import os
import pty
import re
import shlex
import subprocess

import numpy as np
from spd_sets import matrices


def commands(spdlrr):
    return re.findall(r"^  (\w+) ", spdlrr("--help").stdout, re.MULTILINE)


def test_every_command_has_help_whose_examples_use_its_own_options(spdlrr):
    manual = spdlrr("--man-page").stdout
    assert len(commands(spdlrr)) > 15
    for name in commands(spdlrr):
        text, examples = spdlrr(name, "--help").stdout.split("\nExample:\n")
        assert "--json" in text and f".SS spdlrr {name}\n" in manual
        own = re.findall(rf"spdlrr {name}\b([^|\n&#]*)", examples)
        assert own, name
        for arguments in own:
            spdlrr(name, *shlex.split(arguments), "--help")


def test_wrong_usage_exits_with_2_and_other_failures_with_1(spdlrr):
    assert "did you mean status?" in spdlrr.error("stauts", status=2)
    assert "did you mean --lambda?" in spdlrr.error("solve", "a.db", "--lamda", 1, status=2)
    assert "Usage: spdlrr run" in spdlrr("run", status=2).stderr
    assert "--window" in spdlrr.error("run", "a.npy", "--store", "a.db", "--hop", 2, status=2)
    done = spdlrr("run", "missing\x1b[2J.npy", "--store", "a.db", status=1)
    assert done.stdout == "" and "missing [2J.npy: No such file" in done.stderr


def test_a_result_that_cannot_be_written_is_a_failure(spdlrr):
    with open("/dev/full", "w") as full:
        assert spdlrr.start("--help", stdout=full).wait() == 1


def test_progress_is_drawn_on_a_terminal_only_and_then_removed(spdlrr):
    np.save("a.npy", matrices())
    assert "\r" not in spdlrr("run", "a.npy", "--store", "a.db", text=False).stderr.decode()
    screen, terminal = pty.openpty()
    environment = {**os.environ, "TERM": "xterm"}
    spdlrr.start("solve", "a.db", "--cold", stderr=terminal, env=environment).wait()
    os.close(terminal)
    shown = b""
    with contextlib.suppress(OSError), open(screen, "rb", 0) as output:
        while piece := output.read(4096):
            shown += piece
    assert b"solving" in shown and shown.endswith(b"\r\x1b[K")


def test_the_program_keeps_the_processors_that_it_was_given(spdlrr):
    server = spdlrr.start("serve", "--store", "a.db")
    assert "serving" in server.stderr.readline()
    for thread in os.listdir(f"/proc/{server.pid}/task"):
        assert os.sched_getaffinity(int(thread)) == os.sched_getaffinity(0)


def test_bash_completes_commands_options_and_choices(spdlrr):
    script = spdlrr("--bash-completion").stdout

    def complete(*words):
        call = f"COMP_WORDS=(spdlrr {shlex.join(words)}); COMP_CWORD={len(words)}; _spdlrr"
        lines = f'{script}\n{call}; echo "${{COMPREPLY[@]}}"'
        return subprocess.check_output(["bash", "-c", lines], text=True).split()

    assert complete("sta") == ["status"]
    assert complete("run", "a.npy", "--dic") == ["--dictionary"]
    assert complete("run", "--keep", "") == ["spread", "recent", "mixed"]
    assert complete("run", "a") == []
