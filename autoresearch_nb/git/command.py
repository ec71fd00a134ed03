"""The one place where git is called. GitPython's object API fails on some repositories."""

import os
import tempfile
from collections.abc import Mapping
from pathlib import Path

from ..common.errors import GitError, InputError

try:
    from git import Git as Wrapper
except ImportError:
    raise InputError("git was not found. Install git 2.32 or later.") from None

# Variables that would point git at another repository. Git sets them for its hooks.
GIT_LOCATION = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
# These override the user's settings, so that no hook runs and git acts the same everywhere.
SETTINGS = """
core.hooksPath=/dev/null core.fsmonitor=false core.sparseCheckout=false core.splitIndex=false
core.ignoreStat=false core.safecrlf=false core.quotePath=false index.sparse=false
commit.gpgsign=false gc.auto=0 maintenance.auto=false submodule.recurse=false
apply.whitespace=nowarn i18n.commitEncoding=UTF-8
""".split()


class Git:
    def __init__(self, path: Path, *options: str, env: Mapping[str, str] | None = None) -> None:
        self.path, self.options, self.env = path, options, dict(env or {})

    def using(self, **env: str) -> "Git":
        """The same git, with more environment variables."""
        return Git(self.path, *self.options, env=self.env | env)

    def raw(self, *arguments: str, stdin: bytes = b"") -> bytes:
        """Run git, and return its output as bytes. Raises `GitError` if it fails."""
        variables = {"LC_ALL": "C", "GIT_TERMINAL_PROMPT": "0", "GIT_NO_REPLACE_OBJECTS": "1"}
        command = []
        if inherited := [
            name for name in GIT_LOCATION if name in os.environ and name not in self.env
        ]:
            command = ["env", *(word for name in inherited for word in ("-u", name))]
        command += ["git", "-C", str(self.path)]
        for setting in SETTINGS:
            command += ["-c", setting]
        with tempfile.TemporaryFile() as source:
            source.write(stdin)
            source.seek(0)
            status, output, errors = Wrapper("/").execute(
                [*command, *self.options, *arguments],
                istream=source,
                env=variables | self.env,
                with_extended_output=True,
                with_exceptions=False,
                stdout_as_string=False,
                strip_newline_in_stdout=False,
            )
        if status:
            raise GitError(f"git {arguments[0]} failed: {errors.strip()}")
        return bytes(output)

    def __call__(self, *arguments: str, stdin: bytes = b"") -> str:
        return os.fsdecode(self.raw(*arguments, stdin=stdin)).removesuffix("\n")

    def names(self, command: str, *arguments: str) -> list[str]:
        """Run a command that lists paths, and return its entries, with no quoting."""
        return [name for name in self(command, "-z", *arguments).split("\0") if name]

    def attempt(self, *arguments: str, stdin: bytes = b"") -> str | None:
        """Run git, and return its output, or None if it refuses. A full disk still raises."""
        try:
            return self(*arguments, stdin=stdin)
        except GitError as error:
            if any(sign in str(error) for sign in ("No space", "quota", "unable to write")):
                raise
            return None
