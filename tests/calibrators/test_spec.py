import pytest

from xctune.calibrators import CampaignSpec
from xctune.datasets.errors import InputError


def test_a_file_is_read_and_changes_override_it(tmp_path):
    path = tmp_path / "spec.toml"
    path.write_text(
        '\ufeffExchange = "b88"\r\ncorrelation = ["lyp", "p86"]\r\na0 = 0.2\r\nax = [0.5, 1]\r\nSeed = 1\r\n'
    )
    spec = CampaignSpec.of(path, seed=7, loss="MAE")
    assert [str(pair) for pair in spec.space.pairs] == ["B88/LYP", "B88/P86"]
    assert (spec.space.lower.tolist(), spec.space.upper.tolist()) == ([0.2, 0.5, 0], [0.2, 1, 1])
    assert (spec.seed, spec.loss) == (7, "mae")


def test_no_pair_means_all_thirty():
    assert len(CampaignSpec().space.pairs) == 30


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"exchange": "B89"}, "Did you mean 'B88'"),
        ({"correlation": "0.5*LYP"}, "Unknown correlation"),
        ({"basis": "def2-tzpv"}, "Did you mean 'def2-TZVP'"),
        ({"basis": "H S\n 1.0 0.5+0.5"}, "Unknown basis"),
        ({"stratgy": "paper"}, "Did you mean 'strategy'"),
        ({"a0": [0.8, 0.2]}, "from 0.8 down to 0.2"),
        ({"a0": "0:1.5"}, "between 0 and 1, not at 1.5"),
        ({"ax": float("nan")}, "ax: input should be a finite number"),
        ({"budget": 0}, "budget: input should be greater"),
        ({"budget": 1000, "repeats": 3}, "limit of 2000"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        CampaignSpec.of(settings)


def test_a_broken_file_is_named(tmp_path):
    (tmp_path / "spec.toml").write_text("seed = = 1")
    with pytest.raises(InputError, match=r"spec.toml is not valid TOML.*line 1"):
        CampaignSpec.of(tmp_path / "spec.toml")
    with pytest.raises(InputError, match="Cannot read"):
        CampaignSpec.of(tmp_path / "absent.toml")
