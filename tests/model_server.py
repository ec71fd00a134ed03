"""A scripted model on loopback, speaking just enough of three APIs to get one edit made."""

import json
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

FRESH, CACHED, WRITTEN = 1000, 9000, 100  # the tokens of each answer, with `cached`


@dataclass
class Refusal:
    status: int
    code: str = "error"
    message: str = "refused"


@dataclass
class Limit:
    """A subscription's, which is lifted after so long."""

    seconds: float


@dataclass
class Cut:
    """An answer that stops before its end."""

    answer: str


@dataclass
class Unmetered:
    answer: str


HANG = object()


class ModelServer(ThreadingHTTPServer):
    """Each answer is a text, a (tool, arguments) call, an HTTP status or one of the above.

    The last one repeats.
    """

    daemon_threads = True

    def __init__(self, *answers, cached=False):
        super().__init__(("127.0.0.1", 0), Handler)
        self.answers, self.requests = list(answers), []
        self.cached, self.answered, self.cut = CACHED * cached, 0, 0
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def next_answer(self):
        return self.answers.pop(0) if len(self.answers) > 1 else self.answers[0]


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        answer, path = self.server.next_answer(), self.path.partition("?")[0]
        if answer is HANG:
            self.rfile.read(1)
        elif isinstance(answer, Limit):
            self.limit(round(time.time() + answer.seconds))
        elif isinstance(answer, int | Refusal):
            refusal = Refusal(answer) if isinstance(answer, int) else answer
            error = {"message": refusal.message, "type": refusal.code, "code": refusal.code}
            self.reply(json.dumps({"type": "error", "error": error}), refusal.status)
        elif path.endswith("/chat/completions"):
            self.reply(json.dumps(chat(answer, self.server.cached)))
        else:
            self.stream(messages if path.endswith("/messages") else responses, answer, request)

    def stream(self, api, answer, request):
        cut = isinstance(answer, Cut)
        turn, model = len(self.server.requests), request["model"]
        events = list(api(answer.answer if cut else answer, turn, model, self.server.cached))
        events = events[: -3 if api is messages else 1] if cut else events
        self.server.answered += not cut
        self.server.cut += cut and request.get("stream", False)
        body = "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events)
        self.reply(body, kind="text/event-stream")

    def limit(self, reset):
        error = {"type": "usage_limit_reached", "message": "limit", "resets_at": reset}
        said = {"status": "rejected", "reset": reset, "representative-claim": "five_hour"}
        headers = {f"anthropic-ratelimit-unified-{name}": value for name, value in said.items()}
        self.reply(json.dumps({"type": "error", "error": error}), 429, headers=headers)

    def reply(self, body, status=200, kind="application/json", headers=None):
        self.send_response(status)
        usual = {"Content-Type": kind, "Content-Length": len(body.encode())}
        for name, value in (usual | (headers or {})).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body.encode())


def chat(answer, cached):
    message = {"role": "assistant", "content": getattr(answer, "answer", answer)}
    ending = "length" if isinstance(answer, Cut) else "stop"
    whole = {"id": "1", "object": "chat.completion", "created": 1, "model": "scripted"}
    whole["choices"] = [{"index": 0, "message": message, "finish_reason": ending}]
    usage = {"prompt_tokens": FRESH + cached, "completion_tokens": WRITTEN}
    usage["total_tokens"] = sum(usage.values())
    usage["prompt_tokens_details"] = {"cached_tokens": cached}
    return whole if isinstance(answer, Unmetered) else whole | {"usage": usage}


def messages(answer, turn, model, cached):
    usage = {"input_tokens": FRESH, "cache_read_input_tokens": cached, "output_tokens": WRITTEN}
    block, stop = {"type": "text", "text": ""}, "end_turn"
    delta = {"type": "text_delta", "text": answer}
    if not isinstance(answer, str):
        block = {"type": "tool_use", "id": f"toolu_{turn}", "name": answer[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(answer[1])}
        stop = "tool_use"
    message = {"id": f"msg_{turn}", "type": "message", "role": "assistant", "content": []}
    message |= {"model": model, "usage": usage | {"output_tokens": 1}}
    yield {"type": "message_start", "message": message}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}
    yield {"type": "message_stop"}


def responses(answer, turn, _model, cached):
    item = {"type": "message", "role": "assistant"}
    item["content"] = [{"type": "output_text", "text": answer}]
    if not isinstance(answer, str):
        item = {"type": "function_call", "call_id": f"call_{turn}", "name": answer[0]}
        item["arguments"] = json.dumps(answer[1])
    usage = {"input_tokens": FRESH + cached, "output_tokens": WRITTEN}
    usage["total_tokens"] = sum(usage.values())
    usage["input_tokens_details"] = {"cached_tokens": cached}
    yield {"type": "response.created", "response": {"id": f"resp_{turn}"}}
    yield {"type": "response.output_item.done", "output_index": 0, "item": item}
    yield {"type": "response.completed", "response": {"id": f"resp_{turn}", "usage": usage}}
