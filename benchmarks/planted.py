"""How many small faults does the template's probe catch in real libraries, and its checksum alone?

Each fault alters one operator or number, drawn at random from the functions that the benchmark
enters. None is picked by hand, so some change nothing, or only what no input of this kind reaches.
"""

import argparse
import ast
import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from sample import Project

from autoresearch_nb.behaviour.probe import ProbeSeed
from autoresearch_nb.behaviour.probing import ProbingBench
from autoresearch_nb.bench.pairs.runner import RunFailed
from autoresearch_nb.bench.settings import Recipe
from autoresearch_nb.config.folder import Folder
from autoresearch_nb.git.repository import Repository
from autoresearch_nb.setup.create import copy_template

TABLES = """from tabulate import tabulate
WORDS = "alpha beta gamma delta north south Lisbon Oslo pending shipped".split()
def make_input(rng, scenario):
    return [
        [rng.choice(WORDS), rng.randrange(9999), round(rng.random(), 2), str(rng.randrange(99))]
        for _ in range(60)
    ]
def target(rows):
    return tabulate(rows, headers=["name", "count", "price", "code"], tablefmt="grid")
"""
GEODESICS = """from geographiclib.geodesic import Geodesic
def make_input(rng, scenario):
    return [tuple(rng.uniform(-limit, limit) for limit in (80, 180, 80, 180)) for _ in range(40)]
def target(routes):
    return [Geodesic.WGS84.Inverse(*route) for route in routes]
"""
LIBRARIES = {"tabulate==0.10.0": TABLES, "geographiclib==2.0": GEODESICS}
ENTERED = """import json, random, sys
seen = set()
sys.setprofile(lambda f, *_: seen.add((f.f_code.co_filename, f.f_code.co_name)))
target(make_input(random.Random(1), "main"))
sys.setprofile(None)
print(json.dumps(sorted(seen)))
"""
SWAPS = [(ast.Lt, ast.LtE), (ast.Gt, ast.GtE), (ast.Eq, ast.NotEq), (ast.Add, ast.Sub)]
SWAPS += [(ast.And, ast.Or), (ast.Mult, ast.Div)]
OTHER = dict(SWAPS) | {second: first for first, second in SWAPS}
CHECKSUM_SEEDS = 10  # about as many pairs as a verdict takes


def altered(node):
    """The node's source with one small fault, if it has room for one."""
    if isinstance(node, ast.Constant) and type(node.value) in (int, float):
        return repr(node.value + 1)
    if isinstance(node, ast.Compare) and type(node.ops[0]) in OTHER:
        ops = [OTHER[type(node.ops[0])](), *node.ops[1:]]
        return ast.unparse(ast.Compare(node.left, ops, node.comparators))
    if isinstance(node, ast.BinOp | ast.BoolOp) and type(node.op) in OTHER:
        fields = dict(ast.iter_fields(node)) | {"op": OTHER[type(node.op)]()}
        return ast.unparse(type(node)(**fields))
    return None


def faults(root, functions):
    """Each is a file's name, a description, and its new source."""
    run = subprocess.check_output([sys.executable, "-B", "-c", functions + ENTERED], cwd=root)
    found = {}
    for file, name in json.loads(run):
        if not (path := root / file).is_relative_to(root) or not path.is_file():
            continue
        lines = path.read_bytes().splitlines(True)
        defined = (n for n in ast.walk(ast.parse(b"".join(lines))) if getattr(n, "name", 0) == name)
        for node in (node for function in defined for node in ast.walk(function)):
            if (fault := altered(node)) and node.lineno == node.end_lineno:
                line, at = lines[node.lineno - 1], node.lineno
                new = line[: node.col_offset] + f"({fault})".encode() + line[node.end_col_offset :]
                said = f"{path.name}:{at} {ast.unparse(node)} -> {fault}"
                found[said] = str(path.relative_to(root)), [*lines[: at - 1], new, *lines[at:]]
    return [(file, said, b"".join(lines)) for said, (file, lines) in sorted(found.items())]


def checksum_differs(bench, base, commit):
    sides, runner = bench.sides(base, commit), bench.runner()
    try:
        pairs = (runner.run(sides, seed) for seed in range(1, CHECKSUM_SEEDS + 1))
        return any(one["output_crc"] != other["output_crc"] for one, other in pairs)
    except RunFailed:
        return True


def study(place, package, functions, count, identical):
    project = Project(place / "project")
    install = ["-m", "uv", "pip", "install", "-q", "--no-deps", "--target", project.root, package]
    subprocess.run([sys.executable, *install], check=True)
    project.git("add", "-A")
    base = project.commit({"marker": ""})
    script = copy_template("python", Folder(place / "campaign"))
    script.write_text(f"import autoresearch_harness as h\n{functions}h.main(make_input, target)\n")
    command = f"{sys.executable} {script}"
    recipe = Recipe(
        benchmark={"command": command, "metric": "time_ms", "timeout_s": 30},
        behaviour={"command": f"{command} --cases"},
        other_metrics=["output_crc"],
    )

    def fresh_bench():
        return ProbingBench(Repository(project.root), recipe, script.parent, place / "trees")

    same = [fresh_bench().probe(base, base, []) for _ in range(identical)]
    differed, cases = sum(bool(p.difference) for p in same), sum(p.cases for p in same)
    print(f"{package}: identical code differed in {differed} of {identical} probes, {cases} cases")
    bench, caught, in_distill = fresh_bench(), [], [ProbeSeed(seed) for seed in range(1, 6)]
    for file, said, source in random.Random(0).sample(faults(project.root, functions), count):
        project.git("reset", "-q", "--hard", base)
        commit = project.commit({file: source})
        loop = bool(bench.probe(base, commit, []).difference)
        distill = loop or bool(bench.probe(base, commit, [], in_distill).difference)
        caught.append((checksum_differs(bench, base, commit), loop, distill))
        print(" ", *("caught" if each else "missed" for each in caught[-1]), said[:110], flush=True)
    totals = map(sum, zip(*caught, strict=True))
    print("  of {}: checksum {}, probe {}, with distill's cases {}".format(count, *totals))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=20)
    parser.add_argument("--identical", type=int, default=10)
    options = parser.parse_args()
    for package, functions in LIBRARIES.items():
        with tempfile.TemporaryDirectory() as scratch:
            study(Path(scratch), package, functions, options.faults, options.identical)
