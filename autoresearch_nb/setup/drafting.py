"""Having a coding agent fill in a benchmark template, for the user to read."""

import tempfile
from pathlib import Path

from ..campaign.ownership import remove_trees_of
from ..campaign.project import Project
from ..common.errors import InputError
from ..common.files import read_text
from ..common.keys import redact
from ..config.file import validate
from ..config.folder import Folder
from ..git.repository import Repository
from ..proposers import make_proposer
from ..proposers.protocol import Request
from ..proposers.trouble import Refused, Unavailable
from ..proposing.proposer_tree import ProposerTree

BRIEF = """\
Fill in the places marked EDIT in {name}, and change no other file. It will be the benchmark of this
goal: {goal}

Read the project first. Call its real code on realistic input that is drawn from the seed, with 10
to 100 ms of work a call, and return the whole result. Give the holdout input of another kind.
Do not make the project faster.
"""


def draft_benchmark(
    repository: Repository, agent: str, goal: str, name: str, source: str, hidden: list[str]
) -> str:
    """Return the template `source` as the agent has filled it in.

    The agent works in a tree of its own, which is then thrown away.
    """
    name = f"draft-{name}"
    settings = {"scope": [name], "hidden": hidden, "benchmark": {"command": "true"}}
    config = validate(settings | {"name": "draft", "proposer": {"kind": "agent", "agent": agent}})
    with tempfile.TemporaryDirectory() as scratch:
        folder, head = Folder(Path(scratch)), repository.resolve("HEAD")
        project = Project(folder, config, repository, None)
        tree = ProposerTree(project, folder.trees / "proposer")
        try:
            tree.checkout(head)
            (file := tree.root / name).write_text(source, encoding="utf-8")
            brief = BRIEF.format(name=name, goal=goal)
            request = Request(tree, head, project.scope, [name], brief, sealed=tree.confines)
            reply = make_proposer(config.proposer, folder.path).propose(request)
            if file.is_symlink() or (drafted := read_text(file)) == source:
                raise InputError(f"The agent left the benchmark as it was. {reply.failure}".strip())
            return redact(drafted)
        except (Refused, Unavailable) as trouble:
            raise InputError(str(trouble)) from None
        finally:
            remove_trees_of(folder, repository)
