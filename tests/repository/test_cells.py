import json

import nbformat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autoresearch_nb.common import cells
from autoresearch_nb.git.repository import Repository
from notebooks import notebook, sources

LINES = ["x = 1", "", "def f():", "    pass", "%time f()", "# !pip install a", "!ls", "# é", "a?"]
LINES += [
    "# %%",
    "    # %% one step",
    "# In[3]:",
    "#<codecell>",
    "%% x",
    "# \\%%",
    '"""',
    "```",
    " ",
    "\f",
]
CELLS = st.lists(st.lists(st.sampled_from(LINES), max_size=4).map("\n".join), max_size=4)


@given(CELLS)
def test_editing_one_cell_leaves_the_others_as_they_were(others):
    content = notebook("rate = 1", *others, "%%bash\necho 1", outputs=True).encode()
    edited = cells.from_text(cells.as_text(content).replace(b"rate = 1", b"rate = 2"), content)
    assert sources(edited) == ["rate = 2", *others, "%%bash\necho 1"]
    assert [cell["id"] for cell in json.loads(edited)["cells"]][:2] == ["c0", "c1"]
    assert not cells.has_outputs(edited) and b"iopub" not in edited and b"parameters" in edited


ANY_SOURCE = st.lists(st.sampled_from(LINES), max_size=4).map("\n".join)
FRONT_MATTER = "---\ntitle: x\n---"  # which jupytext takes for a notebook's header
ANY_CELL = st.tuples(st.sampled_from(cells.KINDS), ANY_SOURCE | st.just(FRONT_MATTER))
PICTURE = {"a.png": {"image/png": "iVBORw0KGgo="}}


def cell_of(number, kind, source):
    """Each can be told by its id and its metadata, and prose has a picture."""
    own = {"outputs": [], "execution_count": None} if kind == "code" else {"attachments": PICTURE}
    return {
        "id": f"c{number}",
        "cell_type": kind,
        "source": source,
        "metadata": {"n": number},
        **own,
    }


def saved(listed):
    return json.dumps(
        {"nbformat": 4, "nbformat_minor": 5, "metadata": {}, "cells": listed}
    ).encode()


@settings(max_examples=300)
@given(st.lists(ANY_CELL, max_size=5), ANY_CELL, st.integers(0, 5), st.booleans())
def test_a_cell_that_a_change_did_not_touch_stays_exactly_as_it_was(others, new, place, replaces):
    before = [cell_of(n, kind, f"{n}\n{source}") for n, (kind, source) in enumerate(others)]
    untouched = before[:place] + before[place + replaces :]
    after = [*untouched[:place], cell_of("new", new[0], f"new\n{new[1]}"), *untouched[place:]]
    text = cells.as_text(saved(after))
    for written in (b"", saved(after)):  # from a patch, and from an edited notebook
        found = cells.parse(cells.from_text(text, saved(before), written))["cells"]
        edited = found.pop(min(place, len(untouched)))
        assert found == untouched and edited["cell_type"] == new[0]
    assert edited["source"] == f"new\n{new[1]}"


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (1, 2, 0)])
def test_a_picture_stays_with_its_cell_when_that_is_edited_and_moved(order):
    prose = cell_of(1, "markdown", "Two layers: ![](attachment:a.png)")
    before = [cell_of(0, "code", "a = 1"), prose]
    after = [before[0], cell_of(2, "markdown", "New"), prose | {"source": "![](attachment:a.png)"}]
    text = cells.as_text(saved([after[index] for index in order]))
    found = cells.parse(cells.from_text(text, saved(before)))["cells"]
    assert found[order.index(2)] == after[2] and "attachments" not in found[order.index(1)]


def test_a_new_cell_gets_the_same_id_every_time():
    content = notebook("a = 1").encode()
    text = cells.as_text(content) + b"\n# %% [markdown]\n# Why\n\n# %%\nb = 2\n"
    edited = cells.from_text(text, content)
    assert edited == cells.from_text(text, content) and sources(edited) == ["a = 1", "Why", "b = 2"]
    nbformat.validate(json.loads(edited))


@pytest.mark.parametrize("content", [b"", b"[]", b'{"cells": [1]}', b'{"cells": [', b"\xff"])
def test_what_is_no_notebook_stays_as_it_is(content):
    assert cells.as_text(content) == content and not cells.has_outputs(content)


def test_changes_to_different_cells_merge_and_revert_whatever_their_outputs(project):
    middle = "one = 1\ntwo = 2\nthree = 3"
    base = project.commit({"n.ipynb": notebook("a = 1", middle, "b = 1", outputs=True)})
    ours = project.commit({"n.ipynb": notebook("a = 2", middle, "b = 1", indent=None)})
    project.git("checkout", "-q", base)
    theirs = project.commit({"n.ipynb": notebook("a = 1", middle, "b = 2", outputs=True, indent=2)})
    repository = Repository(project.root)
    assert len(patch := repository.diff(base, ours)) < 400 and b"\n-a = 1\n+a = 2\n" in patch
    both = repository.replay(base, ours, theirs, "Both")
    assert sources(repository.read(both, "n.ipynb")) == ["a = 2", middle, "b = 2"]
    assert not repository.diff(repository.replay(ours, base, both, "Revert"), theirs)
    assert repository.merged(ours, theirs, base) is None  # as `git merge` would find


@pytest.mark.parametrize("place", [0, 1])
def test_front_matter_is_a_cell_like_any_other(place):
    listed = [cell_of(0, "code", "x = 1"), cell_of(1, "code", "rate = 1")]
    listed.insert(place, cell_of(2, "raw", FRONT_MATTER))
    content = saved(listed)
    edited = cells.from_text(cells.as_text(content).replace(b"rate = 1", b"rate = 2"), content)
    assert sources(edited) == [cell["source"].replace("rate = 1", "rate = 2") for cell in listed]
