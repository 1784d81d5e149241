"""Running the real command in a process of its own."""

import json
import subprocess
import sys
import time

XCTUNE = [sys.executable, "-m", "xctune.app"]
QUICK = ["--basis", "sto-3g", "--grid", "1", "--exchange", "B88", "--correlation", "LYP"]


def run(*arguments, **options):
    return subprocess.run([*XCTUNE, *map(str, arguments)], capture_output=True, text=True, timeout=600, **options)


def answer(*arguments, **options):
    finished = run(*arguments, "--json", **options)
    assert finished.returncode == 0, finished.stderr
    return json.loads(finished.stdout)


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value
