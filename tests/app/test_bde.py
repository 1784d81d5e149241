import pytest
from commands import answer, run

ROWS = [f"{'C' * n}{end};1-H;{100 + n},5" for n in range(1, 5) for end in "ONF"]


def test_predict_prints_each_bond_weakest_first():
    bonds = answer("bde", "predict", "OO")["bonds"]
    assert [bond["name"] for bond in bonds] == ["O1-O2", "O1-H3"]
    assert all(bond["low"] < bond["corrected"] < bond["high"] for bond in bonds)
    assert "Electronic dissociation energies" in run("bde", "predict", "OO").stdout
    refused = run("bde", "predict", "C1CC1", "--bond", "1-2")
    assert refused.returncode == 2 and "is in a ring" in refused.stderr


def test_train_writes_a_model_that_predict_reads(tmp_path):
    hydrides = ["[H][H]", "F", "Cl", "O", "S", "N", "P", "C", "[SiH4]", "B"]
    rows = [f"{smiles},1-2,{90 + n}" for n, smiles in enumerate(hydrides)]
    (tmp_path / "bonds.csv").write_text("\n".join(["smiles,bond,reference", *rows]))
    options = "--basis", "3-21G", "--grid", "1", "--energy", "electronic", "--method", "linear", "--no-compare"
    trained = answer("bde", "train", tmp_path / "bonds.csv", *options, "--out", tmp_path / "model")
    by_file, by_job = (answer("bde", "predict", "O", "--model", model) for model in (tmp_path / "model", trained["id"]))
    assert by_file["bonds"] == by_job["bonds"] and by_file["calculations"] == 0
    assert by_file["settings"]["basis"] == "3-21G" and by_file["bonds"][0]["corrected"] == pytest.approx(93, abs=3)


def test_both_are_jobs_over_rest(server, tmp_path):
    client = server.client
    (tmp_path / "bonds.csv").write_text("\n".join(["smiles;bond;bde (electronic)", *ROWS]))
    model = client.wait(
        client.submit(kind="bde-training", dataset=tmp_path / "bonds.csv", compare=False).id
    ).result.model
    client.download_model(model, tmp_path / "model")
    assert client.upload_model(tmp_path / "model") == model
    result = client.wait(client.submit(kind="bde-prediction", smiles="CCO", bond="1-H", model=model).id).result
    assert result.bonds[0].corrected == pytest.approx(102.5, abs=1.5)
    refused = server.http.post("/jobs/bde-prediction", json={"smiles": "C(C"})
    assert refused.status_code == 422 and "not a valid SMILES" in refused.text
    assert (
        server.http.post("/jobs/bde-prediction", json={"smiles": "C", "model": str(tmp_path / "model")}).status_code
        == 422
    )
