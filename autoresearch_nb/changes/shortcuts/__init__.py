"""Ways to a gain that is none, as far as a diff shows them."""

from collections.abc import Mapping

from ...config.scope import Scope
from ...config.settings import Config
from ...core.change import Suspicion
from ..diff import Diff
from .lines import changed_seed, telling_lines
from .modules import assignments, shadows
from .printed_score import changed_score
from .runners import changed_runner
from .scoring import changed_scoring

MOST_NAMED = 6


def look_for_shortcuts(
    config: Config, scope: Scope, scripts: Mapping[str, str], diff: Diff
) -> tuple[str, list[Suspicion]]:
    """Why the change is rejected, where that is certain, and what a reviewer should look at.

    `scripts` are the sources of the benchmark and the probe.
    """
    signs = [
        *shadows(diff, scope, scripts),
        *([] if config.edit_tests else changed_runner(diff)),
        *changed_seed(diff, config),
        *assignments(diff),
        *telling_lines(diff, config, scope),
        *changed_scoring(diff, config),
        *changed_score(diff, config),
    ]
    objection = next((f"It {sign.what}" for sign in signs if sign.certain), "")
    distinct = {sign.what: sign.harmless_if_sealed for sign in signs}
    suspicions = [
        Suspicion(what=what, harmless_if_sealed=sealed) for what, sealed in distinct.items()
    ]
    return objection, sorted(suspicions, key=lambda s: s.harmless_if_sealed)[:MOST_NAMED]
