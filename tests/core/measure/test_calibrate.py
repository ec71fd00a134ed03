import sys

import pytest
from scripts import BUSY, JITTER


@pytest.mark.skipif(sys.platform != "linux", reason="a duet needs Linux")
@pytest.mark.parametrize(("pairing", "serial_pairs"), [("duet", 3), ("serial", 10)])
def test_serial_pairs_are_few_unless_they_will_be_used(project, pairing, serial_pairs):
    project.configure(f"100 * a + {JITTER}", BUSY, benchmark__pairing=pairing).campaign.plan()
    found = project.records("segment")[0]["preflight"]["calibration"]["main"]
    assert found["method"].get("pairing", "serial") == pairing
    assert len(found["serial"]["seeds"]) == serial_pairs


@pytest.mark.skipif(sys.platform != "linux", reason="a duet needs Linux")
def test_a_metric_that_varies_only_after_the_serial_pairs_is_not_exact(project, tmp_path):
    count = f'echo >> {tmp_path}/runs; echo "METRIC rows=$(( $(wc -l < {tmp_path}/runs) > 16 ))"'
    settings = {"benchmark__pairing": "duet", "guards": ["rows <= 1", "pages <= 1"]}
    script = f"{BUSY}; {count}; echo METRIC pages=1"
    project.configure(f"100 * a + {JITTER}", script, **settings).campaign.plan()
    found = project.records("segment")[0]["preflight"]["calibration"]["main"]
    assert set(found["serial"]["base"]["rows"]) == {0}
    assert found["method"]["exact"] == ["pages"]
