"""A tiny project whose benchmark prints scripted values, for tests and benchmarks of the harness.

Each file in src/ sets one shell variable, and the metric is an arithmetic expression over them.
"""

import difflib
import json
import subprocess
import sys
from pathlib import Path

from autoresearch_nb import Campaign
from autoresearch_nb.config.editing import save_settings

IDENTITY = ("-c", "user.name=Test", "-c", "user.email=test@localhost")
LOAD = 'for file in src/*.sh; do . "./$file"; done'
CLI = [sys.executable, "-m", "autoresearch_nb"]


class Project:
    def __init__(self, root, *init_options, **values):
        self.root = Path(root)
        self.folder = self.root / "autoresearch" / "c"
        self.files = {f"src/{name}.sh": f"{name}={value}\n" for name, value in values.items()}
        self.root.mkdir(parents=True)
        self.git("init", "-q", "-b", "main", *init_options)
        self.commit({**self.files, "tests/check.sh": f'{LOAD}\n[ -z "$broken" ]\n'})

    def git(self, *arguments):
        command = ["git", *IDENTITY, *arguments]
        done = subprocess.run(command, cwd=self.root, check=True, capture_output=True, text=True)
        return done.stdout.strip()

    def write(self, files, under=None):
        for name, text in files.items():
            path = (under or self.root) / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text if isinstance(text, bytes) else text.encode())

    def commit(self, files, message="Change"):
        self.write(files)
        self.git("add", "--", *files)
        self.git("commit", "-qm", message)
        return self.git("rev-parse", "HEAD")

    def configure(self, metric="a + b + c", script="", **settings):
        """In a setting's name, `__` stands for a dot."""
        bench = f'{LOAD}\n{script}\necho "METRIC ms=$(({metric}))"\n'
        self.write({"bench.sh": bench}, self.folder)
        (self.folder / "patches").mkdir(exist_ok=True)
        defaults = {
            "scope": ["src/"],
            "checks": ["sh tests/check.sh"],
            "benchmark__command": 'sh "$AUTORESEARCH_CAMPAIGN/bench.sh"',
            "benchmark__metric": "ms",
            "proposer__kind": "patches",
            "sandbox__mode": "off",  # scripts keep counts in files
        }
        return self.set(**defaults | settings)

    def set(self, **settings):
        dotted = {name.replace("__", "."): value for name, value in settings.items()}
        save_settings(self.folder / "campaign.toml", dotted)
        return self

    def patch(self, files=None, stacks=True, **values):
        """The next patch. `stacks` says that later patches build on it."""
        files = (files or {}) | {f"src/{name}.sh": f"{name}={v}\n" for name, v in values.items()}
        number = len(list((self.folder / "patches").iterdir())) + 1
        lines = [f"Subject: Change {number}\n\n"]
        for name, text in files.items():
            old = self.files.get(name)
            source = "/dev/null" if old is None else f"a/{name}"
            before, after = (old or "").splitlines(True), text.splitlines(True)
            lines += difflib.unified_diff(before, after, source, f"b/{name}")
        self.write({f"patches/{number}.patch": "".join(lines)}, self.folder)
        self.files |= files if stacks else {}
        return self

    def propose_with(self, script, **settings):
        self.write({"propose.sh": script}, self.folder)
        command = 'sh "$AUTORESEARCH_CAMPAIGN/propose.sh"'
        return self.set(proposer__kind="command", proposer__command=command, **settings)

    @property
    def campaign(self):
        return Campaign.open(self.folder, quiet=True)

    def loop(self, *arguments, **options):
        self.campaign.loop(*arguments, **options)
        return self.column("status")

    def column(self, name):
        return [experiment[name] for experiment in self.campaign.status()["experiments"]]

    def finish(self, **options):
        """Loop, distill and finalize. Returns distill's outcomes by experiment."""
        self.campaign.loop()
        self.campaign.distill()
        self.campaign.finalize(**options)
        self.campaign.verify()
        return {c["number"]: c["outcome"] for c in self.campaign.status()["distill"]["changes"]}

    def final(self, name):
        return self.git("show", f"autoresearch/c-final:src/{name}.sh")

    def records(self, kind):
        lines = (self.folder / "ledger.jsonl").read_text().splitlines()
        return [record for record in map(json.loads, lines) if record["kind"] == kind]

    def execute(self, arguments, stdin):
        command = [*CLI, *arguments]
        return subprocess.run(command, cwd=self.root, input=stdin, capture_output=True, text=True)

    def cli(self, *arguments, code=0, stdin=""):
        done = self.execute([*map(str, arguments)], stdin)
        said = done.stdout + done.stderr
        assert done.returncode == code and "Traceback" not in said, said
        return done.stdout if code == 0 else said

    def checkout_state(self):
        tracked = self.git("ls-files", "-z").strip("\0").split("\0")
        files = {n: (self.root / n).read_bytes() for n in tracked if (self.root / n).is_file()}
        index = self.root / self.git("rev-parse", "--git-path", "index")
        return (
            files,
            index.read_bytes(),
            self.git("rev-parse", "HEAD", "--symbolic-full-name", "HEAD"),
        )
