"""Fields that follow from others as they are typed."""

from contextlib import suppress

from ..common.errors import InputError
from ..setup import create
from .fields import Field

OF_THE_METRIC = [f"benchmark.{name}" for name in "metric unit workloads objectives pattern".split()]


class Thresholds:
    """Gives a score its thresholds, and takes them back for a time. Typed ones stay."""

    def __init__(self, fields: dict[str, Field]) -> None:
        self.fields, self._is_score = fields, False
        with suppress(InputError):
            self._is_score = self._metric_is_a_score()
        for key in OF_THE_METRIC:
            fields[key].watch(self._follow)

    def _metric_is_a_score(self) -> bool:
        return create.is_a_score({key: self.fields[key].get() for key in OF_THE_METRIC})

    def _follow(self, _: object) -> None:
        with suppress(InputError):  # Something is half typed.
            if (is_score := self._metric_is_a_score()) != self._is_score:
                self._is_score = is_score
                for key, of_a_score in create.SCORE_THRESHOLDS.items():
                    if self.fields[key].get() == (None if is_score else of_a_score):
                        self.fields[key].set(of_a_score if is_score else None)
