"""Stand-in devices: a run only reads which one it was given."""

from collections import defaultdict

import pytest
from costly import LOSS, logged_runs, training

from autoresearch_nb.common.lock import free_device, host_lock

PROPOSER = """n=$(head -1 | tr -dc 0-9); [ -n "$n" ] || exit 0
case $n in 1) echo a=99 > src/a.sh;; 2) echo b=99 > src/b.sh;; *) echo "d$n=1" > src/d$n.sh;; esac
"""
# The first two candidates wait for each other, so the test ends only if they run at once.
MEET = """[ $((a + b)) != 199 ] || { touch PLACE/at$a$b
until [ -e PLACE/at99100 ] && [ -e PLACE/at10099 ]; do sleep 0.05; done; }"""


def test_experiments_run_at_once_and_no_device_stands_in_for_another(project, tmp_path):
    faster_device = f"{LOSS} - 700 * CUDA_VISIBLE_DEVICES"
    training(project, MEET.replace("PLACE", str(tmp_path)), faster_device, benchmark__timeout_s=60)
    bench = project.folder / "bench.sh"  # A worker has its own copy of the campaign's folder.
    bench.write_text(bench.read_text().replace("$AUTORESEARCH_CAMPAIGN", str(project.folder)))
    project.propose_with(PROPOSER, parallel__devices=[0, 1], budget__max_iterations=5)
    assert project.loop().count("keep") == 2
    # A keep that is measured again on a later tip may move, so only the runs show both devices.
    assert {str(device) for *_, device in logged_runs(project)} == {"0", "1"}
    assert set(project.column("device")) <= {"0", "1"}
    assert sorted(project.finish()) == [1, 2] and project.final("b") == "b=99"
    devices = defaultdict(set)
    for _, seed, device in logged_runs(project):
        devices[seed].add(device)
    assert {len(each) for each in devices.values()} == {1}
    assert project.campaign.status()["runs"] >= len(logged_runs(project))


def test_a_timing_waits_for_runs_that_share_the_host():
    class Waited(Exception):
        pass

    def give_up(_):
        raise Waited

    with host_lock(give_up, shared=True), host_lock(give_up, shared=True):
        with free_device(["0", "1"]) as first, free_device(["0", "1"]) as second:
            assert (first, second) == ("0", "1")
        with pytest.raises(Waited), host_lock(give_up):
            pass
    with host_lock(give_up) as waited_s:
        assert not waited_s
