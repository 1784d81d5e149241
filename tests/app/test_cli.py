import os
import pty
import signal
import subprocess
import sys

import psutil
import pytest
from commands import QUICK, XCTUNE, answer, eventually, run

WEIGHTS = ["--a0", "0.2", "--ax", "0.72", "--ac", "0.81"]


def test_calibrate_prints_one_json_object(tmp_path):
    (tmp_path / "spec.toml").write_text('dataset = "g1"\nac = 0.5\nexchange = ["PBE"]')
    result = answer("calibrate", tmp_path / "spec.toml", *QUICK)
    assert result["best"].keys() == {"exchange", "correlation", "a0", "ax", "ac", "rmse", "mae"}
    assert (result["best"]["exchange"], result["best"]["ac"]) == ("B88", 0.5)
    assert result["best"]["rmse"] < min(each["rmse"] for each in result["baselines"].values())
    assert result["sweeps"] == len(result["trials"])


def test_a_terminal_gets_progress_and_a_report():
    controller, terminal = pty.openpty()
    process = subprocess.Popen(
        [*XCTUNE, "calibrate", *QUICK, "--a0", "0.6:0.7"],
        stdout=terminal,
        stderr=terminal,
        env=os.environ | {"TERM": "xterm"},
    )
    os.close(terminal)
    screen = b""
    with pytest.raises(OSError):  # how a terminal says that its last writer has gone
        while chunk := os.read(controller, 4096):
            screen += chunk
    assert process.wait() == 0
    for expected in ("/39", "Sweep", "B3LYP", "Worst reactions", "sits on a bound", "mf.xc = '0."):
        assert expected in screen.decode()


def test_files_in_the_working_folder_change_no_result(tmp_path, monkeypatch):
    clean = answer("evaluate", *QUICK, *WEIGHTS)
    for name in ("sto-3g", "STO-3G", "ano"):
        (tmp_path / name).write_text("H S\n 1.0 1.0\n")
    (tmp_path / ".pyscf_conf.py").write_text("dft_gen_grid_Grids_prune = None\nUNIT = 'bohr'\nraise SystemExit")
    monkeypatch.setenv("XCTUNE_HOME", str(tmp_path / "another"))
    assert answer("evaluate", *QUICK, *WEIGHTS, cwd=tmp_path)["species"] == pytest.approx(clean["species"], abs=1e-9)
    assert clean["reactions"][0].keys() >= {"name", "reference", "computed"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["calibrate", "--dataset", "g2-96"], "Did you mean 'g2-97'?"),
        (["survey", "--a0", "0.9:0.1"], "Give the lower one first"),
        (["evaluate", *QUICK], "a0: a value is needed"),
        (["calibrate", "--dataset", "g2-1", "--basis", "6-311G(2df)"], "has no functions for"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(arguments, message):
    finished = run(*arguments, "--json")
    assert (finished.returncode, finished.stdout, finished.stderr.count("\n")) == (2, "", 1)
    assert message in finished.stderr


def test_help_loads_no_heavy_library():
    finished = subprocess.run(
        [sys.executable, "-X", "importtime", *XCTUNE[1:], "--help"], capture_output=True, text=True
    )
    assert "calibrate" in finished.stdout
    assert not any(name in finished.stderr for name in ("pyscf", "sklearn", "scipy", "sqlalchemy"))


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_no_process_outlives_the_command(stop):
    process = subprocess.Popen([*XCTUNE, "calibrate", "--dataset", "g2-97", "--workers", "2"], stderr=subprocess.PIPE)
    parent = psutil.Process(process.pid)
    eventually(lambda: sum(child.cpu_times().user > 1 for child in parent.children()) == 2)
    children = parent.children(recursive=True)
    process.send_signal(stop)
    assert b"Traceback" not in process.communicate(timeout=30)[1]
    eventually(lambda: not any(child.is_running() and child.status() != "zombie" for child in children), 10)
    assert answer("show", 1)["state"] == "paused"
