import csv
import io
import itertools
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from commands import answer, eventually, run
from servers import TOKEN

from xctune.app.client import Client
from xctune.app.jobs.model import Conflict, Forbidden, NotFound
from xctune.app.tables import as_csv
from xctune.calibrators.results import TargetResult, TrialRecord

PAIR = {"dataset": "g1", "exchange": ["B88"], "correlation": ["LYP"]}
_seeds = itertools.count(100)


def long_campaign():
    return {"dataset": "g2-97", "strategy": "paper", "budget": 12, "seed": next(_seeds)}


def test_a_campaign_runs_from_submission_to_result(server):
    created = server.http.post("/campaigns", json=PAIR)
    assert created.status_code == 201
    path = f"/campaigns/{created.json()['id']}"
    eventually(lambda: server.http.get(path).json()["state"] == "done")
    campaign = server.http.get(path).json()
    result = campaign["result"]
    assert campaign["best"] == result["best"]["rmse"] < result["baselines"]["B3LYP"]["rmse"] == campaign["b3lyp"]
    assert server.http.get(f"{path}/trials").json() == result["trials"]
    rows = list(csv.DictReader(io.StringIO(server.http.get(f"{path}/residuals?format=csv").text)))
    assert [float(row["error"]) for row in rows] == [
        each["error"] for each in server.http.get(f"{path}/residuals").json()
    ]
    assert len(server.http.get(f"{path}/trials?format=csv").text.splitlines()) == result["sweeps"] + 1


def test_other_kinds_of_job_share_the_queue(server):
    job = server.client.wait(server.client.submit(kind="survey", exchange="B88").id)
    assert len(job.result.pairs) == 6
    assert job.id in [each.id for each in server.client.page(kind="survey").items]
    assert job.id not in [each["id"] for each in server.http.get("/campaigns").json()["items"]]


def test_the_stream_gives_each_trial_once_and_then_the_end(server):
    job = server.client.submit(long_campaign(), budget=4)
    events = list(server.client.stream(job.id))
    assert [each.number for each in events if isinstance(each, TrialRecord)] == [1, 2, 3, 4, 5, 6]
    assert events[-1].state == "done"
    resumed = server.http.get(f"/campaigns/{job.id}/events", headers={"Last-Event-ID": "4"})
    assert re.findall(r"^id: (\d+)", resumed.text, re.M) == ["5", "6"]


def test_pause_resume_and_extend_give_the_trials_of_one_long_run(server):
    client, spec = server.client, long_campaign() | {"repeats": 2, "budget": 3}
    job = client.submit(spec)
    eventually(lambda: client.get(job.id).sweeps >= 3)
    assert client.pause(job.id).state == client.wait(job.id).state == "paused"
    client.resume(job.id)
    assert client.wait(job.id).result.sweeps == 8
    client.extend(job.id, 2)
    extended, whole = client.wait(job.id), client.wait(client.submit(spec, budget=5).id)
    assert [trial.number for trial in client.trials(job.id)] == list(range(1, 13))
    assert {trial.functional for trial in extended.result.trials} == {trial.functional for trial in whole.result.trials}
    assert whole.result.calculations == 0


def test_cancelling_and_deleting_free_the_workers(server):
    client = server.client
    cancelled, deleted = (client.submit(long_campaign()) for _ in range(2))
    with pytest.raises(TimeoutError):
        client.wait(deleted.id, timeout=0.3)
    client.cancel(cancelled.id)
    client.delete(deleted.id)
    eventually(lambda: not any(client.status().workers.values()))
    assert client.get(cancelled.id).state == "cancelled"
    with pytest.raises(Conflict):
        client.resume(cancelled.id)
    with pytest.raises(NotFound):
        client.get(deleted.id)


def test_a_small_campaign_overtakes_a_large_one(server):
    large = server.client.submit(long_campaign(), budget=15, repeats=20)
    eventually(lambda: server.client.get(large.id).sweeps)
    assert server.client.wait(server.client.submit(PAIR, basis="cc-pVDZ").id).state == "done"
    assert server.client.cancel(large.id).sweeps < 100


def test_a_retried_submission_is_harmless(server):
    def submit(spec):
        return server.http.post("/campaigns", json=spec, headers={"Idempotency-Key": "once"})

    with ThreadPoolExecutor() as threads:
        assert len({response.json()["id"] for response in threads.map(submit, [PAIR] * 6)}) == 1
    assert submit(PAIR | {"seed": 1}).status_code == 409


def test_the_list_is_paged_and_filtered(server):
    ids = [server.client.submit(PAIR, name=f"100% [bold]set {n}").id for n in range(3)]
    page = server.client.page(search="0% [bold]", limit=2, offset=1)
    assert (page.total, [job.id for job in page.items]) == (3, [ids[1], ids[0]])
    assert server.client.page(search="1%set").total == 0
    assert "[bold]set" in run("list", env=server.env | {"COLUMNS": "150"}).stdout


def test_every_route_but_the_health_check_needs_a_token(server):
    paths = httpx.get(f"{server.url}/openapi.json").json()["paths"]
    with httpx.Client(base_url=server.url) as stranger:
        for path, methods in paths.items():
            for method, headers in itertools.product(methods, ({}, {"Authorization": "Bearer wrong"})):
                response = stranger.request(method, re.sub("{.*?}", "1", path), headers=headers)
                assert response.status_code == (200 if path == "/healthz" else 401), path


def test_named_tokens_are_recorded_confined_and_revocable(server):
    member, other = (
        Client(server.url, run("tokens", "issue", name, env=server.env).stdout) for name in ("lab-a", "lab-b")
    )
    job = member.submit(PAIR)
    assert other.get(job.id).submitter == "lab-a"
    with pytest.raises(Forbidden, match="Only lab-a"):
        other.delete(job.id)
    assert run("tokens", "revoke", "lab-a", env=server.env).returncode == 0
    with pytest.raises(Forbidden, match="valid token"):
        member.get(job.id)
    assert "lab-b" in run("tokens", "list", env=server.env).stdout


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ({"json": {"exchange": ["B89"]}}, 422, "Did you mean 'B88'"),
        ({"json": {"budget": 10**6}}, 422, "less than or equal to 2000"),
        ({"json": {"dataset": "g2-1", "basis": "6-311G(2df)"}}, 422, "has no functions for"),
        ({"json": {"name": "x" * 2**21}}, 413, "limit of 1 MiB"),
        ({"content": iter([b" " * 2**21]), "headers": {"Content-Type": "application/json"}}, 413, "Too Large"),
        ({"content": b"[" * 10**5, "headers": {"Content-Type": "application/json"}}, 400, "parsing"),
    ],
)
def test_bad_requests_are_refused_with_the_cause(server, body, status, cause):
    response = server.http.post("/campaigns", **body)
    assert response.status_code == status and cause in response.text


def test_a_request_cannot_name_a_path_or_url(server, tmp_path):
    (tmp_path / "reactions.csv").write_text("name,reaction,reference\nsame,H -> H,0")
    for name in (str(tmp_path), f"{server.url}/healthz"):
        response = server.http.post("/campaigns", json={"dataset": name})
        assert response.status_code == 422 and "Unknown dataset" in response.text


def test_unknown_ids_are_not_found(server):
    assert {server.http.get(f"/campaigns/{each}").status_code for each in ("999999", "nonsense", 2**70)} == {404}


def test_the_api_page_needs_no_other_host(server):
    page = httpx.get(f"{server.url}/docs").text
    assets = re.findall(r'(?:src|href)="(.*?)"', page)
    assert assets and all(httpx.get(server.url + asset).is_success for asset in assets if asset.startswith("/"))
    assert "://" not in page


def test_a_formula_stays_text_in_csv():
    text = as_csv(TargetResult, [TargetResult(name="=1+1", reference=-1, computed=-2)])
    assert text.splitlines()[1].startswith("'=1+1,,-1.0,-2.0")


def test_the_commands_drive_the_server(server):
    env = {name: value for name, value in server.env.items() if name != "XCTUNE_TOKEN"}
    job = answer("submit", "--dataset", "g2-97", "--strategy", "paper", "--budget", "15", "--repeats", "20", env=env)
    for command, state in (("pause", "paused"), ("resume", "queued"), ("cancel", "cancelled"), ("show", "cancelled")):
        assert answer(command, job["id"], env=env)["state"] in (state, "running" if command == "resume" else state)
    assert "mf.xc" in run("submit", "--exchange", "B88", "--wait", env=env).stdout
    assert run("show", 999999, env=env).returncode == 2


def test_the_client_does_not_import_pyscf(server):
    script = (
        f"import sys; from xctune.app.client import Client; client = Client({server.url!r}, {TOKEN!r})\n"
        "client.wait(client.submit(exchange='B88').id); print({'pyscf', 'sqlalchemy', 'scipy'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
