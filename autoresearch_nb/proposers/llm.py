"""One request to a model: hosted, or on any server that speaks OpenAI's chat API."""

import asyncio
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ..common.errors import InputError, require_extra
from ..common.text import fenced, one_line
from ..config.settings import ProposerSettings
from ..ledger.records import Cost, Reply
from .edits import INSTRUCTIONS, BadEdit, apply_edits, source_text
from .protocol import Proposer, Reach, Request
from .reply import read_reply
from .trouble import Trouble, Unavailable
from .usage import Usage, cost_of

require_extra("pydantic_ai", "llm")

from pydantic_ai import direct, exceptions, messages, models, settings  # noqa: E402

LARGEST_SOURCE = 200_000
CUT_OFF = {
    "length": "The answer was cut off at the model's length limit, so none of it was applied. "
    "Raise proposer.max_tokens, or the server's limit.",
    "content_filter": "The answer was cut off by a content filter, so none of it was applied.",
    "error": "The answer was cut off by an error, so none of it was applied.",
}


class Model(Proposer):
    reach = Reach.SCOPE

    def __init__(self, settings: ProposerSettings, campaign: Path) -> None:
        self.settings = settings
        self._model()  # a missing key stops the campaign before anything is measured

    def _model(self) -> models.Model:
        name, url = self.settings.model or "", self.settings.base_url
        try:
            if not url:
                return models.infer_model(name)
            from pydantic_ai.models.openai import OpenAIChatModel
            from pydantic_ai.providers.openai import OpenAIProvider

            provider = OpenAIProvider(base_url=url)
            provider.client.max_retries = 0  # the campaign does the waiting, where users see it
            return OpenAIChatModel(name, provider=provider)
        except (exceptions.UserError, ImportError, ValueError) as error:
            raise InputError(f"The model {name} cannot be used: {error}") from None

    def propose(self, request: Request) -> Reply:
        how = "" if request.purpose == "plan" else INSTRUCTIONS[self.settings.edits]
        # A small model heeds little but the last message, so the files and the goal go there.
        goal = request.goal if request.purpose == "change" else ""
        prompt: list[messages.ModelRequestPart] = [
            messages.SystemPromptPart(f"{request.brief}\n{how}"),
            messages.UserPromptPart(f"{_sources(request)}\n\n{goal or 'Go ahead.'}"),
        ]
        # In a thread, because a kernel's own event loop is already running in this one.
        with ThreadPoolExecutor(1) as pool:
            try:
                response = pool.submit(asyncio.run, self._ask(prompt)).result()
            except TimeoutError:
                late = f"The model did not answer within {self.settings.timeout_s:g} s."
                raise Unavailable(late, Cost()) from None
        answer = response.text or ""
        reply = read_reply(answer, self._cost(response))
        if response.finish_reason in CUT_OFF:
            return reply.but(rejection=CUT_OFF[response.finish_reason], complete=False)
        try:
            if request.purpose != "plan":
                style, root = self.settings.edits, request.tree.root
                apply_edits(answer, style, root, request.scope, request.files)
        except (BadEdit, UnicodeError, IsADirectoryError) as problem:
            return reply.but(rejection=one_line(str(problem)))
        return reply

    async def _ask(self, prompt: Sequence[messages.ModelRequestPart]) -> messages.ModelResponse:
        options = settings.ModelSettings(timeout=self.settings.timeout_s + 5)
        if self.settings.temperature is not None:
            options["temperature"] = self.settings.temperature
        if self.settings.max_tokens:
            options["max_tokens"] = self.settings.max_tokens
        question = [messages.ModelRequest(prompt)]
        try:
            async with asyncio.timeout(self.settings.timeout_s), self._model() as model:
                return await direct.model_request(model, question, model_settings=options)
        except exceptions.ModelAPIError as error:
            who, status = f"The model {self.settings.model}", getattr(error, "status_code", 503)
            trouble = Trouble.of(str(error), status)
            with suppress(AttributeError, KeyError, TypeError, ValueError):
                delay = float(error.headers["retry-after"])  # type: ignore[attr-defined]
                trouble = replace(trouble, reset=time.time() + delay)
            trouble.raise_if_external(who, None)
            raise InputError(
                f"{who}: {trouble}\nCheck its name and the size of the scope."
            ) from None
        except exceptions.UnexpectedModelBehavior as error:
            raise Unavailable(
                f"The model's answer cannot be read: {one_line(error.message)}", Cost()
            ) from None

    def _cost(self, response: messages.ModelResponse) -> Cost:
        used, usd = response.usage, None
        if not (used.input_tokens or used.output_tokens):  # the server did not say
            return Cost()
        if not self.settings.base_url:  # another server's prices are its own
            with suppress(LookupError, ValueError):
                usd = float(response.cost().total_price)
        caching = (used.cache_read_tokens, used.cache_write_tokens)
        usage = Usage.including(used.input_tokens, used.output_tokens, *caching)
        return cost_of(usage, usd, self.settings.prices)


def _sources(request: Request) -> str:
    """The editable files, as many as fit. Those that the brief mentions come first."""
    shown, room = [], LARGEST_SOURCE
    for name in sorted(request.files, key=lambda name: name not in request.brief):
        path = request.tree.root / name
        if path.is_file() and (size := path.stat().st_size) <= room:
            with suppress(UnicodeError):
                shown.append(f"{name}\n{fenced(source_text(path))}")
                room -= size
    return "\n\n".join(shown)
