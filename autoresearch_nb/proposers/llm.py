"""One request to a model: hosted, or on any server that speaks OpenAI's chat API."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from ..config.settings import ProposerSettings
from ..core.errors import InputError, require_extra
from ..core.text import fenced, one_line, redact
from ..ledger.records import Cost, Reply
from .agent import cost_of
from .agent_output import Said
from .edits import INSTRUCTIONS, BadEdit, apply_edits
from .protocol import Proposer, Reach, Request, Unavailable
from .reply import read_reply

require_extra("pydantic_ai", "llm")

from pydantic_ai import direct, exceptions, messages, models, settings  # noqa: E402

LARGEST_SOURCE = 200_000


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
                return Reply(failure=late, cost=Cost())
        answer = response.text or ""
        reply = read_reply(answer, self._cost(response))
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
        question = [messages.ModelRequest(prompt)]
        try:
            async with asyncio.timeout(self.settings.timeout_s), self._model() as model:
                return await direct.model_request(model, question, model_settings=options)
        except exceptions.ModelAPIError as error:
            status = getattr(error, "status_code", 503)
            said = f"The model {self.settings.model}: {one_line(redact(str(error)), 300)}"
            if status in (408, 429) or status >= 500:
                raise Unavailable(said) from None
            raise InputError(
                f"{said}\nCheck its key, its name and the size of the scope."
            ) from None

    def _cost(self, response: messages.ModelResponse) -> Cost:
        usd = None
        if not self.settings.base_url:  # another server's prices are its own
            with suppress(LookupError, ValueError):
                usd = float(response.cost().total_price)
        said = Said("", "", usd, response.usage.input_tokens, response.usage.output_tokens)
        return cost_of(said, self.settings.prices)


def _sources(request: Request) -> str:
    """Those that the brief mentions come first, in case not all fit."""
    shown, room = [], LARGEST_SOURCE
    for name in sorted(request.files, key=lambda name: name not in request.brief):
        path = request.tree.root / name
        if path.is_file() and (size := path.stat().st_size) <= room:
            with suppress(UnicodeError):
                shown.append(f"{name}\n{fenced(path.read_text(encoding='utf-8'))}")
                room -= size
    return "\n\n".join(shown)
