import contextlib
import os
import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from commands import QUICK, XCTUNE, answer, eventually, run
from servers import TOKEN, Server, free_port, process

from xctune.app import cluster
from xctune.calibrators import calibrate
from xctune.datasets.errors import InputError

COMPOSE = Path(__file__).parents[2] / "docker-compose.yml"
SILENT = {"stderr": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}


def test_a_lost_dask_worker_loses_nothing_and_a_new_one_joins(home, tmp_path, stand_in, monkeypatch):
    port, log = free_port(), tmp_path / "calls"
    address = f"tls://127.0.0.1:{port}"
    worker = [*XCTUNE, "cluster", "worker", address, "--no-nanny"]
    env = os.environ | {"STAND_IN_SECONDS": "0.03", "STAND_IN_LOG": str(log)}
    cluster.make_keys()
    with contextlib.ExitStack() as stack:
        stack.enter_context(process([*XCTUNE, "cluster", "scheduler", "--port", str(port)], **SILENT))
        server = stack.enter_context(Server(home, STAND_IN_SCHEDULER=address))
        job = server.client.submit(dataset="g2-1")  # before any worker exists
        doomed, paused = (stack.enter_context(process(worker, env=env, **SILENT)) for _ in range(2))
        eventually(lambda: log.exists() and log.read_text().count(f"{doomed.pid} ") > 10)
        doomed.kill()
        paused.send_signal(signal.SIGSTOP)
        late = stack.enter_context(process(worker, env=env, **SILENT))
        eventually(lambda: f"{late.pid} " in log.read_text())
        paused.send_signal(signal.SIGCONT)
        assert (
            server.client.wait(job.id, timeout=120).result.trials == calibrate(dataset="g2-1", runtime=stand_in).trials
        )

        monkeypatch.setenv("XCTUNE_CLUSTER_KEYS", str(tmp_path / "other keys"))
        cluster.make_keys()
        with pytest.raises(InputError, match="answers to our keys"):
            cluster.connect(address, timeout=1)


def test_a_plain_scheduler_is_refused():
    finished = run("serve", "--scheduler", f"tcp://127.0.0.1:{free_port()}")
    assert finished.returncode == 2 and "Use tls://" in finished.stderr


def test_the_compose_file_is_valid_and_not_root():
    checker = Path(sys.executable).with_name("check-jsonschema")
    subprocess.run([checker, "--builtin-schema", "vendor.compose-spec", COMPOSE], check=True)
    assert {service["user"] for service in yaml.safe_load(COMPOSE.read_text())["services"].values()} == {"xctune"}


def test_the_compose_commands_run_a_real_campaign(tmp_path):
    services = yaml.safe_load(COMPOSE.read_text())["services"]
    variables = {"XCTUNE_BIND": "127.0.0.1", "XCTUNE_DASK_HOST": "127.0.0.1", "XCTUNE_TOKEN": TOKEN}
    variables |= {"XCTUNE_PORT": str(free_port()), "XCTUNE_DASK_PORT": str(free_port())}
    variables |= {"XCTUNE_CLUSTER_KEYS": str(tmp_path / "keys"), "PATH": f"{Path(sys.executable).parent}:{os.defpath}"}

    def line(text):
        return shlex.split(re.sub(r"\$\{(\w+):-(.*?)}", lambda found: variables.get(found[1], found[2]), text))

    def env(name):  # as in containers, no two share a home
        return os.environ | variables | {"XCTUNE_HOME": str(tmp_path / name)}

    subprocess.run(line(services["keys"]["command"]), env=env("keys-home"), check=True)
    with contextlib.ExitStack() as stack:
        for name in ("scheduler", "worker", "server"):
            stack.enter_context(process(line(services[name]["command"]), env=env(name), **SILENT))
            check = line(services[name]["healthcheck"]["test"])
            eventually(lambda check=check, name=name: subprocess.run(check, env=env(name), **SILENT).returncode == 0)
        url = f"http://127.0.0.1:{variables['XCTUNE_PORT']}"
        on_cluster = answer("submit", *QUICK, "--wait", "--url", url, env=env("laptop"))["result"]["best"]
    assert on_cluster == pytest.approx(answer("calibrate", *QUICK)["best"])
