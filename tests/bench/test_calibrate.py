import sys

import pytest
from scripts import BUSY, JITTER

from autoresearch_nb.bench.pairs import fairness as duet

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="a duet needs Linux")


@pytest.fixture(autouse=True)
def every_solo_run_is_fair(monkeypatch):
    """Or load could add runs to those that are counted here."""
    monkeypatch.setattr(duet, "obstacle", lambda *_: None)


@pytest.mark.parametrize(("pairing", "serial_pairs"), [("duet", 3), ("serial", 10)])
def test_serial_pairs_are_few_unless_they_will_be_used(project, pairing, serial_pairs):
    project.configure(f"100 * a + {JITTER}", BUSY, benchmark__pairing=pairing).campaign.plan()
    found = project.records("segment")[0]["preflight"]["calibration"]["main"]
    assert found["method"].get("pairing", "serial") == pairing
    assert len(found["serial"]["seeds"]) == serial_pairs


def test_one_warm_up_serves_the_serial_pairs_and_the_duets(project, tmp_path):
    count = f'echo >> {tmp_path}/runs; echo "METRIC runs=$(wc -l < {tmp_path}/runs)"'
    settings = {"benchmark__pairing": "duet", "guards": ["runs > 0"]}
    project.configure(f"100 * a + {JITTER}", f"{count}; {BUSY}", **settings).campaign.plan()
    found = project.records("segment")[0]["preflight"]["calibration"]["main"]
    serial, duets = (found[kind]["base"] for kind in ("serial", "duet"))
    assert duets["runs"][0] - serial["runs"][-1] <= 3


def test_a_metric_that_varies_only_after_the_serial_pairs_is_not_exact(project, tmp_path):
    count = f'echo >> {tmp_path}/runs; echo "METRIC rows=$(( $(wc -l < {tmp_path}/runs) > 16 ))"'
    settings = {"benchmark__pairing": "duet", "guards": ["rows <= 1", "pages <= 1"]}
    script = f"{BUSY}; {count}; echo METRIC pages=1"
    project.configure(f"100 * a + {JITTER}", script, **settings).campaign.plan()
    found = project.records("segment")[0]["preflight"]["calibration"]["main"]
    assert set(found["serial"]["base"]["rows"]) == {0}
    assert found["method"]["exact"] == ["pages"]
