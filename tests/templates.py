"""Runs a template's probe by itself."""

import json
import os
import shutil
import subprocess
import sys

from autoresearch_nb.config.folder import Folder
from autoresearch_nb.setup.create import copy_template

PYTHON_BENCH = """import autoresearch_harness
{imports}
autoresearch_harness.main(lambda rng, scenario: {sample}, lambda data: {target})
"""

NODE_BENCH = """import {{ main }} from "./autoresearch_harness.mjs";
await main((random, scenario) => ({sample}), (data) => {{ {target} }});
"""


def run_probe(place, language, sample, target, inputs=(), seconds=0.5, imports=""):
    script = copy_template(language, Folder(place))
    source = PYTHON_BENCH if language == "python" else NODE_BENCH
    script.write_text(source.format(sample=sample, target=target, imports=imports))
    (place / "asked").write_text(json.dumps({"inputs": inputs, "seconds": seconds, "patience": 1}))
    program = sys.executable if language == "python" else shutil.which("node")
    env = os.environ | {"AUTORESEARCH_CASES": str(place / "asked")}
    done = subprocess.run([program, script, "--cases"], env=env, capture_output=True, text=True)
    lines = done.stdout.replace(', "python": true', "").split("\n")[:-1]
    return done.stderr or [*map(json.loads, lines)]
