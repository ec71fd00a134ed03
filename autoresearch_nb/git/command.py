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

GIT_LOCATION = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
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
        return Git(self.path, *self.options, env=self.env | env)

    def raw(self, *arguments: str, stdin: bytes = b"") -> bytes:
        variables = {"LC_ALL": "C", "GIT_TERMINAL_PROMPT": "0", "GIT_NO_REPLACE_OBJECTS": "1"}
        command = [
            "env",
            *(word for name in GIT_LOCATION if name not in self.env for word in ("-u", name)),
        ]
        command += ["git", "-C", str(self.path), *(w for s in SETTINGS for w in ("-c", s))]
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
        return [name for name in self(command, "-z", *arguments).split("\0") if name]

    def attempt(self, *arguments: str, stdin: bytes = b"") -> str | None:
        """None if git refuses. A full disk is no refusal."""
        try:
            return self(*arguments, stdin=stdin)
        except GitError as error:
            if any(sign in str(error) for sign in ("No space", "quota", "unable to write")):
                raise
            return None
