from hypothesis import given
from hypothesis import strategies as st

from autoresearch_nb.git.merge import merge_lines

OLD = [b"%d\n" % number for number in range(8)]
places = st.integers(0, 7)


def edited(**lines):
    return b"".join(lines.get(f"n{index}", line) for index, line in enumerate(OLD))


@given(places, places)
def test_edits_of_two_lines_merge_however_near_and_those_of_one_do_not(first, second):
    ours, theirs = {f"n{first}": b"ours\n"}, {f"n{second}": b"theirs\n"}
    expected = None if first == second else edited(**ours, **theirs)
    assert merge_lines(edited(), edited(**ours), edited(**theirs)) == expected


@given(st.lists(st.sampled_from([*OLD, b"new\n", b"\n"])).map(b"".join))
def test_a_side_that_changed_nothing_or_the_same_changes_nothing(text):
    old = edited()
    assert merge_lines(old, text, old) == merge_lines(old, old, text) == text
    assert merge_lines(old, text, text) == text


def test_additions_at_one_place_both_stay_and_never_run_into_one_line():
    assert merge_lines(b"a\n", b"a\nb\n", b"a\nc\n") == b"a\nb\nc\n"
    assert merge_lines(b"a\n", b"a\nb", b"a\nc") is None
