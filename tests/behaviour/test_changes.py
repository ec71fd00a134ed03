"""What a change is taken to reach, and the mistakes that are planted in it."""

import random
from difflib import SequenceMatcher

import pytest

from autoresearch_nb.behaviour.changed import Hunk
from autoresearch_nb.behaviour.focus import focus_in
from autoresearch_nb.behaviour.planted.mistakes import Mistake, mistakes_in
from autoresearch_nb.behaviour.planted.planting import MOST_FAULTS, chosen, tally

SOURCE = """import re
WORD = "[a-z]+"
PATTERN = re.compile(WORD)
EXPORTED = 3

def words(text, lower=False):
    found = PATTERN.findall(text)
    return [word.lower() for word in found] if lower else found

def size(text):
    return len(text) + 1

class Page:
    def __init__(self, text):
        self.text = text

    def title(self):
        return self.text[:10]
"""


def changed(old, new, file="a.py", source=SOURCE):
    after = source.replace(old, new)
    edits = SequenceMatcher(None, source.split("\n"), after.split("\n")).get_opcodes()

    def lines(start, end):  # as git counts them: an empty range stands at the line before
        return range(start + 1, end + 1) if end > start else range(start, start)

    hunks = [Hunk(lines(a, b), lines(c, d)) for kind, a, b, c, d in edits if kind != "equal"]
    return file, source.encode(), after.encode(), hunks


@pytest.mark.parametrize(
    ("old", "new", "names", "anywhere"),
    [
        ("+ 1", "+ 2", ["size"], False),
        ("def size", "@cache\ndef size", ["size"], False),
        ("    return len", "    if not text:\n        return 1\n    return len", ["size"], False),
        ("[a-z]", "[a-y]", ["words"], False),
        ("class Page:\n", "class Page:\n    __slots__ = ['text']\n", ["__init__", "title"], False),
        ("[:10]", "[:9]", ["title"], False),
        ("EXPORTED = 3", "EXPORTED = 4", [], True),
        ("EXPORTED = 3", "EXPORTED = 3\nre.purge()", [], True),
        ("EXPORTED = 3", "EXPORTED = 3\n# a remark", [], False),
    ],
)
def test_the_focus_is_the_functions_that_a_change_can_alter(old, new, names, anywhere):
    focus = focus_in(*changed(old, new))
    assert ([function.name for function in focus.functions], focus.anywhere) == (names, anywhere)


def test_the_focus_has_the_changed_lines_and_the_constants_of_both_sides():
    focus = focus_in(*changed("[:10]", "[:64]"))
    assert 18 in focus.functions[0].changed and focus.constants == [10, 64]
    assert focus_in(*changed("1", "2", "a.c")).anywhere


def test_each_mistake_is_valid_and_alters_only_its_own_line():
    file, before, after, hunks = changed("len(text) + 1", "min(len(text), 99) + 1")
    mistakes = mistakes_in(file, before, after, hunks)
    sources = [mistake.content().decode() for mistake in mistakes]
    assert {(mistake.line, mistake.function) for mistake in mistakes} == {(11, "size")}
    assert len(set(sources)) == len(sources) >= 5
    assert all(compile(source, file, "exec") and "self.text[:10]" in source for source in sources)
    assert any("min(len(text), 99) - 1" in source for source in sources)


def test_an_option_that_a_change_stops_passing_on_is_ignored_on_purpose():
    given = changed(" if lower else found", "")
    (mistake,) = [mistake for mistake in mistakes_in(*given) if mistake.option]
    assert mistake.option == "lower" and "        lower = False" in mistake.content().decode()


def test_other_languages_get_mistakes_by_their_text():
    given = changed("n", "n < 3", "a.js", "// n\nif (n) go();\n")
    made = [mistake.content().decode().split("\n")[1] for mistake in mistakes_in(*given)]
    assert made == ["if (n <= 3) go();", "if (n < 4) go();"]


def mistake(line, function, option=""):
    return Mistake("a.py", line, function, lambda: b"", option)


def test_a_small_function_gets_its_share_of_the_faults():
    many = [mistake(line, "large") for line in range(100)]
    picked = chosen([*many, mistake(200, "small")], random.Random(1))[:MOST_FAULTS]
    assert len({each.line for each in picked}) == MOST_FAULTS and 200 in [m.line for m in picked]


def test_behaviour_is_convincing_only_if_the_cases_were_seen_to_notice():
    first, second = [mistake(1, "f"), mistake(2, "f")], [mistake(5, "g"), mistake(6, "g")]
    tried, option = [*first, *second], mistake(0, "f", "deep")
    found = tally(tried, first, second[:1])
    assert (found.planted, found.caught, found.by_cases) == (4, 3, 2)
    assert found.is_convincing and found.unnoticed == {"a.py": [6]}
    assert not tally(tried, [], tried).is_convincing
    assert not tally([], [], []).is_convincing
    assert not tally([*tried, mistake(3, "f")], first[:1], second[:1]).is_convincing
    unseen = tally(tried, first, [])
    assert not unseen.is_convincing and unseen.unseen_functions == ["g"]
    untried = tally([*tried, option], tried, [])
    assert not untried.is_convincing and untried.untried_options == ["f(deep=…)"]
