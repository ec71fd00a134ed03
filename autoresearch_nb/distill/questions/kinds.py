"""The questions whose runs a ledger can hold, by the name that it gives them."""

from ...ledger.records import QuestionKind
from .fault import ShowsFault
from .gain import AnyGain
from .measured import Measured
from .removal import Removal, Together
from .simplification import Harmless, Simpler
from .total import Total

MEASURED: dict[QuestionKind, type[Measured]] = {
    question.kind: question
    for question in (AnyGain, Removal, Together, Harmless, Simpler, ShowsFault, Total)
}
