import sys

import pytest
from scripts import BUSY, JITTER


@pytest.mark.skipif(sys.platform != "linux", reason="a duet needs Linux")
@pytest.mark.parametrize(("pairing", "serial_pairs"), [("duet", 5), ("serial", 10)])
def test_serial_pairs_are_few_unless_they_will_be_used(project, pairing, serial_pairs):
    project.configure(f"100 * a + {JITTER}", BUSY, benchmark__pairing=pairing).campaign.plan()
    found = project.records("segment")[0]["preflight"]["calibration"]["main"]
    assert found["method"].get("pairing", "serial") == pairing
    assert len(found["serial"]["seeds"]) == serial_pairs
