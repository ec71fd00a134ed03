"""Building Rust in each tree, without compiling its dependencies again for every change."""

import shlex

from .project import Committed, at

# A checkout deletes whatever a build made, but spares the folders that set-up made.
KEEP_BUILDS = "mkdir -p target"


def afresh(project: Committed, build: str) -> str:
    """This build, after the crate's own products are deleted.

    Cargo goes by the times of files, and so could take a changed one for built already.
    """
    if not (name := at(project.toml("Cargo.toml"), "package.name")):
        return build
    clean = f"cargo clean -q -p {shlex.quote(str(name))}"
    return f"{clean} && {clean} --release && {build}"
