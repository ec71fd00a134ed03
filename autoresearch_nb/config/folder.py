"""Where a campaign keeps its files."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from ..bench.run.seal import KEPT
from ..common.errors import InputError
from ..common.files import DRAFT, digest
from ..common.text import slug

GENERATED = re.compile(
    r"\.state|\.draft-.*|ledger.*\.jsonl|patches-tried|artifacts-kept|iterations|briefs|tree|replay\.md|audit\.md"
    r"|(loop|distill|report)\.ipynb|report\.(html|md)|research\.md"
)
COPIES = ".sources"
DOCUMENTS = ("campaign.toml", "ideas.md", "steer.md", "brief.md", "plan.ipynb")


class Folder:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = path = Path(path).expanduser().resolve()
        self.name = path.name
        self.config = path / "campaign.toml"
        self.ledger = path / "ledger.jsonl"
        self.research = path / "research.md"
        self.ideas = path / "ideas.md"
        self.steer = path / "steer.md"
        self.extra_brief = path / "brief.md"
        self.hooks = path / "hooks"
        self.inputs = path / "inputs"
        self.patches = path / "patches-tried"
        self.artifacts = path / KEPT
        self.iterations = path / "iterations"
        self.briefs = path / "briefs"
        self.report = path / "report.html"
        self.state = path / ".state"
        self.stop_request = self.state / "stop"
        self.progress = self.state / "progress"
        self.unrecorded = self.state / "unrecorded"  # what runs have spent since the last record
        self.curves = self.state / "curves"  # of the runs that are under way
        self.log = self.state / "run.log"
        self.ending = self.state / "ending"
        self.reported = self.state / "reported"  # the ledger's last hash, as the report saw it
        self.unreset = self.state / "unreset"  # marks that the last try did not reset the tree
        self.cleared = self.state / "cleared"

    @classmethod
    def existing(cls, path: str | os.PathLike[str] | None) -> "Folder":
        if not isinstance(path, str | os.PathLike) or not str(path):
            raise InputError("Name the campaign's folder as text, as in: -r campaign DIR")
        folder = cls(Path(path).parent if Path(path).name == "campaign.toml" else path)
        if not folder.config.exists() and not folder.ledger.exists():
            if meant := [each for each in campaigns_nearby() if each.name == folder.name]:
                path = os.path.relpath(meant[0].path)
                raise InputError(f"There is no campaign in {folder.path}. Did you mean {path}?")
            raise InputError(
                f"{folder.path} holds no campaign.toml. Check the path, or create a campaign "
                "with `autoresearch-nb lab` or `autoresearch-nb init`. If it was deleted, as by "
                f"`git clean`: autoresearch-nb restore {folder.path}"
            )
        return folder

    def require_unused(self) -> None:
        """Refuse a new campaign that would write over, or later clear, files not its own."""
        if self.path.is_file():
            raise InputError(f"{self.path} is a file. Name a folder, and quote any pattern.")
        if self.has_begun or self.cleared.exists():
            return
        ours = (self.research, self.report, self.path / "report.md", self.path / "tree")
        for path in (*ours, self.patches, self.iterations, self.briefs, self.artifacts):
            if path.exists():
                raise InputError(
                    f"A campaign would overwrite {path}. Move it, or give the campaign a folder "
                    "of its own."
                )

    @property
    def has_begun(self) -> bool:
        return self.ledger.exists() and self.ledger.stat().st_size > 0

    def doing(self) -> str:
        """What a running campaign is busy with."""
        with suppress(OSError):
            return self.progress.read_text(encoding="utf-8")
        return ""

    def locate(self, written: str) -> Path:
        """Resolve a path from campaign.toml, which is relative to this folder."""
        return (self.path / Path(written).expanduser()).resolve()

    @property
    def trees(self) -> Path:
        """Where its trees are: outside the repository, so no test runner or import finds them."""
        name = f"{slug(self.path.name, 24)}-{digest(os.fsencode(self.path))[:10]}"
        return user_cache_path("autoresearch-nb").resolve() / name

    @property
    def by_hand(self) -> Path:
        """The file that marks the first proposer's tree as one that a person edits."""
        return self.trees / "by-hand"

    def support_files(self) -> Iterator[Path]:
        """What the user put beside the config: benchmark, data, hooks, patches."""
        for entry in sorted(self.path.iterdir()):
            if not GENERATED.fullmatch(entry.name) and entry.name not in DOCUMENTS:
                for path in [entry] if entry.is_file() else sorted(entry.rglob("*")):
                    litter = {"__pycache__", ".ipynb_checkpoints", ".git"} & set(path.parts)
                    if path.is_file() and not litter and not path.name.startswith(DRAFT):
                        yield path


def campaigns_in(root: Path) -> list[Folder]:
    files = [*root.glob("autoresearch/*/campaign.toml"), *root.glob("autoresearch/*/ledger.jsonl")]
    return [Folder(path) for path in sorted({file.parent for file in files})]


def campaigns_nearby() -> list[Folder]:
    """The campaigns of the nearest folder, from the current one upward, that has any."""
    return next(filter(None, map(campaigns_in, [Path.cwd(), *Path.cwd().parents])), [])


def only_campaign() -> Path:
    if len(found := campaigns_nearby()) == 1:
        return found[0].path
    if not found:
        raise InputError("There is no campaign here. Create one with `autoresearch-nb init`.")
    listed = "".join(f"\n  {os.path.relpath(folder.path)}" for folder in found)
    raise InputError(f"There are several campaigns here. Name one:{listed}")


def our_copy_for(folder: Folder) -> Path:
    """Where we keep a repository for a campaign whose subject is in none."""
    return folder.path.with_name(COPIES) / folder.name


def is_our_copy(root: Path) -> bool:
    return root.parent.name == COPIES
