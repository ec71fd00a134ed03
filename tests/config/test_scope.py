import pytest

from autoresearch_nb.common.commands import scripts_of


@pytest.mark.parametrize(
    ("command", "scripts"),
    [
        ("shellcheck src/a.sh src/b.sh", set()),
        ("phpstan analyse a.php b.php", set()),
        ("/bin/sh check.sh src/a.sh src/b.sh", {"check.sh"}),
        ("cd . && .venv/bin/python3.11 check.py", {"check.py"}),
    ],
)
def test_a_files_ending_is_not_taken_for_an_interpreter(command, scripts):
    assert scripts_of(command) == scripts
