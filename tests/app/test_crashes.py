import os
import re
import signal
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from commands import QUICK, XCTUNE, answer, eventually, run
from servers import Server, process

from xctune.calibrators import calibrate
from xctune.calibrators.results import TrialRecord
from xctune.datasets.errors import CalculationError

SPEC = {"dataset": "g2-1"}


def calls(log):
    return [line.split(" ", 1) for line in log.read_text().splitlines()] if log.exists() else []


def test_a_killed_worker_loses_nothing(home, tmp_path, stand_in):
    log = tmp_path / "calls"
    with Server(home, STAND_IN_SECONDS=0.01, STAND_IN_LOG=log) as server:
        job = server.client.submit(SPEC)
        for reached in (30, 100):
            eventually(lambda reached=reached: len(calls(log)) > reached)
            os.kill(int(calls(log)[-1][0]), signal.SIGKILL)
        assert server.client.wait(job.id).result.trials == calibrate(SPEC, runtime=stand_in).trials


def test_a_killed_server_goes_on_and_its_client_reconnects(home, tmp_path, stand_in):
    log = tmp_path / "calls"
    with Server(home, STAND_IN_SECONDS=0.02, STAND_IN_LOG=log) as server, ThreadPoolExecutor() as threads:
        job = server.client.submit(SPEC)
        events = threads.submit(list, server.client.stream(job.id))
        eventually(lambda: len(calls(log)) > 100)
        server.kill()
        server.start()
        streamed = [event for event in events.result() if isinstance(event, TrialRecord)]
        assert streamed == server.client.trials(job.id) == calibrate(SPEC, runtime=stand_in).trials
    repeated = sum(count - 1 for count in Counter(work for _, work in calls(log)).values())
    assert repeated <= 6  # those that were under way


def test_a_species_that_always_crashes_fails_its_own_campaign_only(home):
    with Server(home, STAND_IN_CRASH="NaCl") as server:
        doomed, sound = (server.client.submit(dataset=name) for name in ("g2-1", "g1"))
        with pytest.raises(CalculationError, match="NaCl lost its worker 3 times"):
            server.client.wait(doomed.id)
        assert server.client.wait(sound.id).state == "done"


def test_the_command_and_the_server_share_one_store(home, tmp_path):
    output = tmp_path / "server.log"
    with (
        output.open("w") as file,
        process([*XCTUNE, "serve", "--port", "0", "--workers", "1"], stdout=file, stderr=file),
    ):
        link = eventually(lambda: re.search(r"(http://127\.0\.0\.1:\d+)/\?token=(\S+)", output.read_text()))
        assert link[2] == (home / "token").read_text() and output.stat().st_mode & 0o077 == 0
        assert httpx.get(link[0], follow_redirects=True).is_success

        killed = subprocess.Popen([*XCTUNE, "calibrate", *QUICK, "--workers", "1"])
        http = httpx.Client(base_url=f"{link[1]}/api/v1", headers={"Authorization": f"Bearer {link[2]}"})
        eventually(lambda: http.get("/campaigns/1").json().get("sweeps"))
        killed.kill()
        eventually(lambda: http.get("/campaigns/1").json()["state"] == "paused")
        resumed = answer("calibrate", *QUICK)
        assert resumed["id"] == 1 and resumed["calculations"] <= 39 * (resumed["sweeps"] - 1)

        through_rest = answer("submit", *QUICK, "--wait")["result"]
        assert (through_rest["best"], through_rest["calculations"]) == (resumed["best"], 0)
        assert [job["state"] for job in answer("list")["items"]] == ["done", "done"]
        assert "already running" in run("serve", "--port", "0").stderr
    assert output.read_text().count(link[2]) == 1
    assert answer("show", 1)["result"]["best"] == resumed["best"]  # with no server, from the store
