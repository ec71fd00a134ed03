"""The variables under which commands run in a tree, so that they use that tree and no other."""

import os
import sys
from pathlib import Path

from .process import user_environment

# Each names one folder for what is built from any checkout, so trees would run each other's code.
BUILD_FOLDERS = """
CARGO_TARGET_DIR CARGO_BUILD_TARGET_DIR CARGO_BUILD_BUILD_DIR MIX_BUILD_PATH MIX_BUILD_ROOT
KBUILD_OUTPUT MAKEOBJDIR DUNE_BUILD_DIR TORCH_EXTENSIONS_DIR GOBIN
""".split()


def tree_environment(root: Path, builds: Path, campaign: Path) -> dict[str, str]:
    """The user's variables, pointed at this tree. `builds` is a folder of the tree's own."""
    env = user_environment()
    for name in ("PYTHONDONTWRITEBYTECODE", "PYTHONPYCACHEPREFIX"):
        env.pop(name, None)
    imports = [str(path) for path in (root / "src", root) if path.is_dir()]
    programs = [str(root / ".venv/bin"), env.get("PATH"), str(Path(sys.executable).parent)]
    for name in BUILD_FOLDERS:
        if env.get(name, "").startswith(("/", "..")):
            env[name] = str(builds / name.lower())
            if name == "GOBIN":
                programs.insert(0, env[name])
    # Otherwise `uv run` would install this tree into an environment of the user's.
    if (root / ".venv").is_symlink() or env.get("UV_PROJECT_ENVIRONMENT", "").startswith("/"):
        env["UV_NO_SYNC"] = "1"
    return env | {
        "AUTORESEARCH_CAMPAIGN": str(campaign),
        "AUTORESEARCH_PYTHON": sys.executable,
        "PYTHONPATH": os.pathsep.join(filter(None, [*imports, env.get("PYTHONPATH")])),
        "PATH": os.pathsep.join(filter(None, programs)),
        "PWD": str(root),
    }
