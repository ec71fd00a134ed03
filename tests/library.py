"""A Python project whose metric is a constant in its source, so that no test needs a clock."""

import sys

from sample import Project

PYTHON = sys.executable
APP = """def shout(text):
    return text.upper()
"""
BENCH = """import zlib
import app, cost, more
print(f"METRIC steps={cost.STEPS + more.STEPS}")
print(f"METRIC output_crc={zlib.crc32(str(app.shout('usual')).encode())}")
"""
PROBE = """import json, os, random
import app
rng = random.Random(os.environ["AUTORESEARCH_SEED"])
letters = "ab c" if os.environ["AUTORESEARCH_SCENARIO"] == "main" else "xyz"
for size in range(40):
    text = "".join(rng.choices(letters, k=size))
    print(json.dumps({"input": text, "result": app.shout(text)}))
"""
TESTS = """import unittest
import app
class Shout(unittest.TestCase):
    def test_word(self):
        self.assertTrue(app.shout("usual"))
    @unittest.skipIf(hasattr(app, "SKIP"), "asked for")
    def test_another(self):
        self.assertTrue(app.shout("usual too"))
"""


class Library(Project):
    def __init__(self, root, app=APP, probe=PROBE, **settings):
        super().__init__(root)
        self.files = {"app.py": app, "cost.py": "STEPS = 100\n", "more.py": "STEPS = 100\n"}
        self.commit(self.files | {"test_app.py": TESTS})
        self.write({"bench.py": BENCH, "probe.py": probe}, self.folder)
        defaults = {
            "scope": ["*.py", "*.c"],
            "checks": [f"{PYTHON} -m unittest"],
            "benchmark__command": f'{PYTHON} -S "$AUTORESEARCH_CAMPAIGN/bench.py"',
            "benchmark__metric": "steps",
            "benchmark__direction": "lower",
            "behaviour__command": f'{PYTHON} "$AUTORESEARCH_CAMPAIGN/probe.py"',
        }
        self.configure(**defaults | settings)
        self.steps = 100

    def faster(self, app, stacks=False):
        """A patch that gains, and makes this of app.py."""
        files = {"app.py": app, "cost.py": f"STEPS = {self.steps - 20}\n"}
        self.steps -= 20 * stacks
        return self.patch(files, stacks)

    def shouting(self, expression, stacks=False):
        return self.faster(self.files["app.py"].replace("text.upper()", expression), stacks)

    @property
    def assurance(self):
        rows = self.campaign.status()["distill"]["assurance"]
        return {row["name"]: (row["state"], row["detail"]) for row in rows}

    def difference(self, number):
        return self.records("experiment")[number - 1]["trial"]["probed"]["difference"]
