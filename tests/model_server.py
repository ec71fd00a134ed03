"""A scripted model on loopback, speaking just enough of three APIs to get one edit made."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class ModelServer(ThreadingHTTPServer):
    """Each answer is a text, a (tool, arguments) call, or an HTTP status. The last one repeats."""

    def __init__(self, *answers):
        super().__init__(("127.0.0.1", 0), Handler)
        self.answers, self.requests = list(answers), []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        answers, path = self.server.answers, self.path.partition("?")[0]
        answer = answers.pop(0) if len(answers) > 1 else answers[0]
        if isinstance(answer, int):
            self.reply(json.dumps({"error": {"message": "refused", "type": "error"}}), answer)
        elif path.endswith("/chat/completions"):
            self.reply(json.dumps(chat(answer)))
        else:
            events = (messages if path.endswith("/messages") else responses)(answer, len(answers))
            stream = "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events)
            self.reply(stream, kind="text/event-stream")

    def reply(self, body, status=200, kind="application/json"):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body.encode())))
        self.end_headers()
        self.wfile.write(body.encode())


def chat(text):
    message = {"role": "assistant", "content": text}
    choices = [{"index": 0, "message": message, "finish_reason": "stop"}]
    usage = {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100}
    head = {"id": "1", "object": "chat.completion", "created": 1, "model": "scripted"}
    return head | {"choices": choices, "usage": usage}


def messages(answer, turn):
    usage = {"input_tokens": 1000, "output_tokens": 100}
    block, delta, stop = (
        {"type": "text", "text": ""},
        {"type": "text_delta", "text": answer},
        "end_turn",
    )
    if not isinstance(answer, str):
        block = {"type": "tool_use", "id": f"toolu_{turn}", "name": answer[0], "input": {}}
        delta, stop = (
            {"type": "input_json_delta", "partial_json": json.dumps(answer[1])},
            "tool_use",
        )
    message = {"id": f"msg_{turn}", "type": "message", "role": "assistant", "content": []}
    message |= {"model": "claude-sonnet-4-5", "usage": usage}
    yield {"type": "message_start", "message": message}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}
    yield {"type": "message_stop"}


def responses(answer, turn):
    item = {
        "type": "message",
        "role": "assistant",
        "content": [{"type": "output_text", "text": answer}],
    }
    if not isinstance(answer, str):
        item = {"type": "function_call", "call_id": f"call_{turn}", "name": answer[0]}
        item["arguments"] = json.dumps(answer[1])
    usage = {"input_tokens": 1000, "output_tokens": 100, "total_tokens": 1100}
    yield {"type": "response.created", "response": {"id": f"resp_{turn}"}}
    yield {"type": "response.output_item.done", "output_index": 0, "item": item}
    yield {"type": "response.completed", "response": {"id": f"resp_{turn}", "usage": usage}}
