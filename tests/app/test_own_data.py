import shutil
from pathlib import Path

import pytest
from commands import QUICK, answer, run
from samples import FILES, write, zipped

from xctune.datasets.sources import load_dataset

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_check_lists_every_problem_with_status_2(tmp_path):
    folder = write(tmp_path / "mine")
    assert "Too few" in run("datasets", "check", folder).stdout
    assert "H2O -> OH- + H+" in run("datasets", "show", folder).stdout
    write(folder, {"H2O.xyz": "3\n", "reactions.csv": FILES["reactions.csv"] + "water,OH- -> O- + H,1"})
    finished = run("datasets", "check", folder)
    assert finished.returncode == 2
    assert "H2O.xyz, line 1" in finished.stderr and "reactions.csv, line 4" in finished.stderr


def test_from_own_files_to_an_export(tmp_path):
    shutil.copytree(EXAMPLES / "water", tmp_path / "project/water")
    (tmp_path / "project/spec.toml").write_text('dataset = "water"')
    report = run("calibrate", "project/spec.toml", *QUICK, cwd=tmp_path).stdout
    assert all(part in report for part in ("Cross-validated", "How far to trust it", "Test set: 1 rows of water"))
    shutil.rmtree(tmp_path / "project")
    stored = answer("datasets", "list")["datasets"][-1]["id"]
    best = answer("calibrate", "--dataset", stored, *QUICK)["best"]
    assert answer("export", "--format", "json")["a0"] == best["a0"]
    assert "mult 2" in run("export", 1, "--format", "nwchem", "--molecule", EXAMPLES / "water/OH.xyz").stdout


@pytest.mark.parametrize("example", sorted(EXAMPLES.glob("*.toml")), ids=lambda path: path.stem)
def test_the_examples_run(server, example):
    assert server.client.wait(server.client.submit(example).id).result.trust.cross_validated.rmse > 0


def test_a_zip_is_uploaded_and_calibrated_on(server):
    uploaded = server.http.post(
        "/datasets?name=mine", content=zipped(FILES), headers={"Content-Type": "application/zip"}
    )
    assert uploaded.status_code == 201
    job = server.http.post("/campaigns", json={"dataset": ["g1", uploaded.json()["id"]], "test": "dbh24"}).json()
    assert [each.name for each in server.client.wait(job["id"]).result.sets] == ["g1", "mine"]
    assert len(server.http.get(f"/campaigns/{job['id']}/residuals?split=test").json()) == 24
    assert "$xc_functional" in server.http.get(f"/campaigns/{job['id']}/export?format=qchem").text


def test_the_client_uploads_a_path_once_as_json(server, tmp_path):
    folder = write(tmp_path / "laptop")
    first, second = (server.client.submit(dataset=folder) for _ in range(2))
    assert first.spec["dataset"] == second.spec["dataset"] and first.dataset == "laptop"
    assert server.client.dataset(first.spec["dataset"][0]) == load_dataset(str(folder))


def test_a_bad_upload_lists_its_problems(server):
    response = server.http.post("/datasets", content=zipped(FILES | {"H2O.xyz": "3\n\nO 0 0 nan\nH 0 0 1\nH 0 1 0"}))
    assert response.status_code == 422
    assert response.json()["problems"] == [{"file": "H2O.xyz", "line": 3, "message": "'nan' is not a number."}]
    assert server.http.post("/datasets", content=bytes(2 << 20)).status_code == 422
    assert server.http.post("/datasets", content=bytes(33 << 20)).status_code == 413
    huge = {"species": {"big": {"symbols": ["H"] * 501, "positions": [[0, 0, n] for n in range(501)]}}}
    assert "at most 500" in server.http.post("/datasets", json=huge).json()["detail"]
