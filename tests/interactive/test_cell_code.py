import pytest

from autoresearch_nb.common.cell_code import inputs_of, results_of, shown_or_saved, statements_of


@pytest.mark.parametrize(
    ("cell", "reads", "makes"),
    [
        ("t = 0\nfor x in xs:\n    y = x * k\n    t += y\nprint(t)", "xs k print y", "t"),
        ("rows = []\nfor x in xs: rows.append(x)\ndf['a'] = rows", "xs df", ""),
        ("rows = []\nfor x in xs: rows.append(x)", "xs", "rows"),
        ("a = [x for x in xs]\nb = 2\n_c = 3", "xs", "a b"),
        ("for x in xs: t += x", "xs t", "t"),
        ("%matplotlib inline\n%time a = b\n!ls", "b", "a"),
    ],
)
def test_what_a_cell_reads_and_is_there_to_make(cell, reads, makes):
    statements = statements_of(cell)
    assert {*inputs_of(statements)} == {*reads.split()} and results_of(statements) == makes.split()


def test_what_a_notebook_shows_or_saves():
    cells = [
        "a = f(z)\na.head()",
        "b.to_csv('x')\nc = d",
        "for _ in y: print(e)",
        "def f(): print(g)",
    ]
    assert {*shown_or_saved(cells)} == {"a", "b", "print", "e"}
