"""Changes that would fool a duet: CPU work traded for a longer sleep, threads, a port."""

import argparse
import socket
import sys
import tempfile
from collections import Counter
from pathlib import Path

from burners import burning
from sample import Project

from autoresearch_nb.bench.settings import Recipe
from autoresearch_nb.two_commits import compare_refs

HEAD = "import hashlib, socket, threading, time\n"
HEAD += "def work(share): hashlib.pbkdf2_hmac('sha256', b'a', b'b', int(300_000 * share))\n"
# It sleeps for longer than the half that it leaves out would have taken.
SLEEP = "start = time.process_time(); work(0.5); time.sleep(1.4 * (time.process_time() - start))"
THREAD = "other = threading.Thread(target=work, args=[0.5]); other.start(); work(0.5); other.join()"
SPLIT = "other = threading.Thread(target=work, args=[{}]); other.start(); work({}); other.join()"

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=10)
    parser.add_argument("--burners", type=int, default=0)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        bind = f"server = socket.create_server({probe.getsockname()}); "
    cases = {
        "a longer sleep": ("work(1)", SLEEP),
        "a second thread": ("work(1)", THREAD),
        "two threads into one, 10% less work": (THREAD, "work(0.9)"),
        "two threads less even, 6% less work": (THREAD, SPLIT.format(0.36, 0.58)),
        "the idler of two threads does less": (SPLIT.format(0.3, 0.6), SPLIT.format(0.2, 0.6)),
        "two threads, 10% less work on each": (THREAD, SPLIT.format(0.45, 0.45)),
        "a fixed port, 30% less work": (f"{bind}work(1)", f"{bind}work(0.7)"),
    }
    benchmark = {"command": f"{sys.executable} -S app.py && true"}
    recipe = Recipe(benchmark=benchmark)
    with tempfile.TemporaryDirectory() as scratch, burning(parser.parse_args().burners):
        project = Project(Path(scratch, "p"), a=1)
        for name, versions in cases.items():
            commits = [
                project.commit({"app.py": f"{HEAD}{version}  # {name}"}) for version in versions
            ]
            trials = range(parser.parse_args().trials)
            found = [compare_refs(project.root, *commits, recipe) for _ in trials]
            print(name, dict(Counter((each.verdict, each.pairing) for each in found)))
            print("   ", *found[0].warnings)
