"""Does a change still earn its required gain, beside all the others?"""

from typing import ClassVar

from ...core.criteria import Criteria
from ...core.stats.contest import Contest
from ...core.stats.draws import Seeded
from ...core.stats.frugal import explores
from ...core.stats.gate import Answer
from ...core.stats.guards import find_breach
from ...core.stats.runs import Comparison
from ...core.stats.series import Series
from ...core.verdict import too_much_loss
from ...ledger.records import Finding, QuestionKind
from .holdout import breach_on_holdout, harm_to_holdout
from .measured import FIRST_PAIRS, DrawsOf, Measured, QuestionRole, side_figure

MAIN_ONLY = "Its gain does not carry over to the holdout, so it may learn from main's data."


class Removal(Measured):
    """The base is the current tree with the change taken out."""

    kind: ClassVar[QuestionKind] = "removal"
    role: ClassVar[QuestionRole] = "removes"

    def find(self, criteria: Criteria, draws: DrawsOf) -> Finding:
        """Ask in this order, drawing pairs as needed. The first that has an answer decides.

        1. Does a guard need the change, or does it break one?
        2. Does it harm the holdout, or a workload?
        3. Is it a score's gain that the holdout does not share?
        4. Does it earn its required gain, on main or on the holdout?
        """
        draws("main").run_alone()
        if guarded := _by_guards(criteria, draws("main")):
            return guarded
        main, holdout, harm = Contest.of(draws("main"), criteria), None, ""
        if criteria.has_holdout:
            holdout = Contest.of(draws("holdout"), criteria)
            harm = harm_to_holdout(criteria, draws("holdout"))
        if holdout and harm and criteria.metric not in draws("main").method.exact:
            return Finding.of(False, harm, holdout=side_figure(holdout))  # spares main's runs

        required = self._required(criteria, draws("main"))
        if not harm and self._repeats_the_loop(main, required):
            return self._as_in_the_loop(criteria, draws, main, holdout)
        answers = _earnings(main, None if harm else holdout, required)
        # If the holdout has settled it, main is not put to the test, and only gives a figure.
        by_holdout = answers.get("holdout") == "yes" and main.is_plain
        on_main = side_figure(main) if by_holdout else main.compare()
        main_only = bool(holdout and not by_holdout and _is_main_only(criteria, on_main, holdout))
        on_holdout = side_figure(holdout) if holdout else None

        # The guards hold for the pairs that were drawn meanwhile too.
        if guarded := _by_guards(criteria, draws("main")):
            return guarded
        if holdout:
            harm = harm or breach_on_holdout(criteria, draws("holdout"))
        if harm := harm or too_much_loss(criteria, on_main):
            finding = Finding.of(False, harm)
        elif main_only:
            finding = Finding.of(False, MAIN_ONLY, main_only=True)
        else:
            finding = self._by_earnings(criteria, required, answers, on_main, on_holdout)
        return finding.but(main=on_main, holdout=on_holdout, by_holdout=by_holdout)

    def _required(self, criteria: Criteria, draws: Seeded) -> float:
        """Where one run decided, plain changes earn the required gain together, in the total."""
        is_plain = not self.change.why_complex(criteria)
        alone = not (is_plain and explores(criteria, draws.method))
        return self.change.required_gain(criteria) if alone else 0

    def _repeats_the_loop(self, main: Contest, required: float) -> bool:
        series = main.series
        if not (self.noise_pct and main.is_plain and main.clocked and isinstance(series, Series)):
            return False
        return series.repeats(required, self.noise_pct) and not main.so_far().flattered

    def _as_in_the_loop(
        self, criteria: Criteria, draws: DrawsOf, main: Contest, holdout: Contest | None
    ) -> Finding:
        """The finding for a plain winner. Its figures come from the few pairs that there are."""
        if guarded := _by_guards(criteria, draws("main")):
            return guarded
        required = self.change.required_gain(criteria)
        reason = f"A few fresh pairs repeat the loop's gain of over {required:g}% on main."
        on_holdout = holdout.summarize(fill=False) if holdout else None
        return Finding.of(True, reason, main=main.summarize(fill=False), holdout=on_holdout)

    def _by_earnings(
        self,
        criteria: Criteria,
        required: float,
        answers: dict[str, Answer],
        on_main: Comparison,
        on_holdout: Comparison | None,
    ) -> Finding:
        if answers.get("main") == "yes":
            return _earned(on_main, required, "on main")
        if on_holdout and answers.get("holdout") == "yes":
            only = " only" if answers.get("main") == "no" else ""
            return _earned(on_holdout, required, f"on the holdout{only}")
        is_real, why = on_main.verdict == "better", self.change.why_complex(criteria)
        if not required and answers.get("main") == "unresolved" and leans_to_a_gain(on_main):
            reason = "Fresh runs lean to a gain, but it was never shown by itself."
            return Finding(outcome="unresolved", stays=True, reason=reason)
        if not required and not self.strong:
            return Finding.of(False, "Fresh runs do not show its gain.")
        if "unresolved" in answers.values():
            then = "It was a keep, so it stays." if self.strong else "It was tentative, so it goes."
            reason = f"The data cannot tell whether it earns {required:g}%. {then} {why}".strip()
            small = is_real and not self.strong
            return Finding(outcome="unresolved", stays=self.strong, reason=reason, small=small)
        gives = "Its gain is real, but under" if is_real else "It does not earn"
        return Finding.of(
            False, f"{gives} the required {required:g}%. {why}".strip(), small=is_real
        )


class Together(Removal):
    """Do gains that were each too small earn the required gain together? The candidate has them."""

    kind, role = "together", "adds"


def _earned(found: Comparison, required: float, where: str) -> Finding:
    if not required:
        return Finding.of(True, f"Fresh runs show its gain {where}.")
    reaches = found.best_pct is None or found.best_pct >= required
    how = "earns" if reaches else "has a real gain of about"
    return Finding.of(True, f"It {how} the required {required:g}% {where}.")


def leans_to_a_gain(found: Comparison) -> bool:
    """Whether the gain is over about one standard error, which is half of its interval's reach."""
    return (found.gain_pct or 0) + (found.low_pct or 0) > 0


def _earnings(main: Contest, holdout: Contest | None, required: float) -> dict[str, Answer]:
    """Ask whether each input earns. One yes is enough, so the likelier one is asked first."""
    asked = [("main", main), ("holdout", holdout)] if holdout else [("main", main)]
    if holdout and main.is_plain and _least_gain(main) < required <= _least_gain(holdout):
        asked.reverse()
    answers: dict[str, Answer] = {}
    for name, contest in asked:
        if "yes" not in answers.values():
            answers[name] = contest.earns(required)
    return answers


def _least_gain(contest: Contest) -> float:
    """The low end of the gain after a few pairs. It only orders the questions."""
    if contest.is_plain:
        contest.draws.pair(FIRST_PAIRS - 1)
    return contest.series.estimate().low


def _is_main_only(criteria: Criteria, main: Comparison, holdout: Contest) -> bool:
    """Whether a score gains on main, and the holdout is shown to share little of that.

    A time may well gain on one kind of input alone. A score that does has learnt that input.
    """
    is_score = criteria.is_score and not holdout.draws.method.clocked
    if not (is_score and main.verdict == "better" and main.low_pct and main.low_pct > 0):
        return False
    if main.counts or not holdout.loses(-main.low_pct / 2):
        return False
    # Training on main's rows helps the holdout a little too, as any further rows would.
    return not holdout.series.gains() or holdout.loses(-main.low_pct / 4)


def _by_guards(criteria: Criteria, draws: Seeded) -> Finding | None:
    """A change stays if a guard needs it, and goes if it breaks one."""
    if breach := find_breach(criteria.guards, draws, newly=True, swapped=True):
        return Finding.of(True, f"Without it: {breach.message}")
    if breach := find_breach(criteria.guards, draws, newly=True):
        return Finding.of(False, breach.message)
    return None
