"""The folders of files that ship with this package."""

from pathlib import Path

PACKAGE = Path(__file__).parents[1]
TEMPLATES = PACKAGE / "templates"  # starting points that users edit
INSIDE = PACKAGE / "inside"  # code that runs inside the user's program
LENT = INSIDE / "lent"  # the part of it that is lent through PYTHONPATH, and never copied for users
RUNNERS = INSIDE / "runners"  # benchmarks and probes that `init` copies for what a project has
EXAMPLE_PROJECTS = PACKAGE / "examples"
