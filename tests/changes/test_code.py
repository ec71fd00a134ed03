import pytest

from autoresearch_nb.changes.code_size import code_size


@pytest.mark.parametrize(
    ("name", "before", "after", "less"),
    [
        (
            "a.py",
            '# one\n\ndef f():\n    """Say\n\n    more."""\n    g()\n',
            "def f():\n    g()\n",
            0,
        ),
        ("a.py", 'T = """\n# one\n# two\n"""\n', 'T = """\n"""\n', 2),
        ("a.c", "/* one\ntwo\n*/\n#include <a.h>\nint x; // y\n", "int x;\n", 1),
        ("a.rs", "//! one\n/// two\nfn f() {}\n", "fn f() {}\n", 0),
        ("a.php", "<?php\n/**\n * one\n */\nf();\n", "<?php\nf();\n", 0),
        ("a.sql", "-- one\nSELECT 1;\n", "SELECT 1;\n", 0),
        ("README.md", "# One\ntwo\n", "", 0),
        ("LICENSE", "one\ntwo\n", "", 0),
    ],
)
def test_only_code_is_counted_as_code(name, before, after, less):
    assert code_size(name, before.encode()).lines - code_size(name, after.encode()).lines == less


@pytest.mark.parametrize(
    ("after", "status"),
    [
        ("# Copyright\n# A note\nc=100\n", "keep"),
        ("# Copyright\nc=100\nx=1\n", "discard"),
        ("# Copyright\n# A note\nc=100; x=1\n", "discard"),
        ("# A note\nc=100\n", "discard"),
    ],
)
def test_a_simplification_removes_code_and_no_licence(project, after, status):
    project.files["src/c.sh"] = "# Copyright\n# A note\nc=100\nx=1\n"
    project.commit({"src/c.sh": project.files["src/c.sh"]})
    assert project.patch({"src/c.sh": after}).loop() == [status] and project.campaign.verify()
