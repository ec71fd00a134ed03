"""What `bisect` has found: in words, as JSON, and as a page."""

from itertools import accumulate, pairwise
from typing import Any

from ..bisecting.measuring import Bisection
from ..bisecting.search import Loss, Step
from ..common import text


def _named(result: Bisection, commit: str) -> str:
    return f'{commit[:10]} "{text.one_line(result.subjects[commit], 80)}"'


def _figure(result: Bisection, step: Step) -> str:
    found = step.comparison
    assert found
    figure = found.gain
    if result.is_a_time and (factor := found.factor()):
        figure += f", {factor}"
    return f"{figure}; {found.moved}" if found.moved else figure


def _culprit_line(result: Bisection, loss: Loss) -> str:
    if skipped := loss.commits[:-1]:
        others = text.some([commit[:10] for commit in skipped])
        return (
            f"{_figure(result, loss.step)}: {_named(result, loss.new)}, or one of the commits "
            f"before it that could not be measured ({others})"
        )
    return f"{_figure(result, loss.step)} against its parent: {_named(result, loss.new)}"


def headline(result: Bisection, least_pct: float) -> str:
    found, many = result.found, text.count(len(result.line) - 1, "commit")
    if found.culprits:
        return f"{len(found.culprits)} of {many} made it worse."
    if found.spread:
        return (
            f"The loss is spread over many commits. None of the {many} loses {least_pct:g}% alone."
        )
    return f"No loss of {least_pct:g}% or more is shown over these {many}."


def details(result: Bisection, metric: str) -> list[str]:
    found = result.found
    lines = [_culprit_line(result, loss) for loss in found.culprits]
    lines += [
        f"{_figure(result, loss.step)}, spread over the {len(loss.commits)} commits from "
        f"{loss.commits[0][:10]} to {loss.new[:10]}"
        for loss in found.spread
    ]
    if not found.culprits:
        lines += [f"Under that, {_culprit_line(result, loss)}" for loss in found.lesser]
    lines.append(
        f"From the good commit to the bad one, the gain in {metric} is "
        f"{_figure(result, found.whole)}."
    )
    lines += [
        f"Skipped {_named(result, commit)}. {why.splitlines()[0]}"
        for commit, why in found.skipped.items()
    ]
    return [*lines, *filter(None, [result.note])]


def as_json(result: Bisection) -> dict[str, Any]:
    def figures(step: Step) -> dict[str, Any]:
        assert step.comparison
        return step.comparison.model_dump(include={"gain_pct", "low_pct", "high_pct", "workloads"})

    found = result.found
    return {
        "culprits": [
            {"commit": loss.new, "subject": result.subjects[loss.new], "against": loss.old}
            | {"or_skipped": loss.commits[:-1], **figures(loss.step)}
            for loss in found.culprits
        ],
        "spread": [{"commits": loss.commits, **figures(loss.step)} for loss in found.spread],
        "skipped": [{"commit": commit, "why": why} for commit, why in found.skipped.items()],
        "total": figures(found.whole),
        "warnings": [result.note] if result.note else [],
    }


def levels(result: Bisection) -> dict[int, float]:
    """By place in the line, each measured commit's gain over the good one, in percent.

    It adds up the shortest steps that were measured, since those show where the metric moved.
    Their errors add up too, so the sum is then made to agree with the whole range's own figure.
    """
    places = {commit: place for place, commit in enumerate(result.line)}
    steps = sorted(
        (places[new], -places[old], gain)
        for (old, new), gain in result.found.gains.items()
        if old in places and new in places
    )
    found = {0: 0.0}
    for new, minus_old, gain in steps:
        if -minus_old in found:
            found.setdefault(new, found[-minus_old] + gain)
    return _ending_at(found, result.found.gains[result.line[0], result.line[-1]])


def _ending_at(levels: dict[int, float], last_pct: float) -> dict[int, float]:
    """Share out among the steps what their sum lacks, with more for the larger ones."""
    places = sorted(levels)
    # One point is added for noise, so that level steps get a share too.
    sizes = (abs(levels[new] - levels[old]) + 1 for old, new in pairwise(places))
    so_far = [0, *accumulate(sizes)]
    lacking = last_pct - levels[places[-1]]
    return {
        place: levels[place] + lacking * size / so_far[-1]
        for place, size in zip(places, so_far, strict=True)
    }


def page(result: Bisection, least_pct: float, metric: str) -> str:
    from .html import render, whole_page
    from .pictures.bisection import levels_chart

    places = {commit: place for place, commit in enumerate(result.line)}
    culprits = {places[c.new]: c.new[:7] for c in result.found.culprits if c.new in places}
    skipped = [places[commit] for commit in result.found.skipped if commit in places]
    chart = levels_chart(levels(result), culprits, skipped, metric)
    ends = [_named(result, commit) for commit in (result.line[0], result.line[-1])]
    title = headline(result, least_pct)
    return whole_page(
        title, [render("report.bisection", title, ends, details(result, metric), chart)]
    )
