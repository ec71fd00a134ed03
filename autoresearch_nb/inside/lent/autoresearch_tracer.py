"""Notes which lines run in the project's own Python, while distill looks for those that never do.

It needs only Python 3.8 or later. Each line is written as it is first reached, so that nothing is
lost when a process is killed, as a pool's workers are.
"""

import json
import os
import sys
import threading
from contextlib import suppress

HERE = os.path.dirname(__file__)


def start():
    with open(os.path.join(HERE, "wanted.json")) as listing:
        waiting = {path: set(lines) for path, lines in json.load(listing).items()}
    log_path = os.path.join(HERE, "data", "ran")
    paths = {}  # real paths, by the name under which Python knows a file
    open_file, write, close, realpath = os.open, os.write, os.close, os.path.realpath

    def note(text):
        # It uses the functions saved above, since a test may have replaced those in `os`.
        with suppress(OSError):
            log = open_file(log_path, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
            write(log, text.encode(errors="surrogateescape"))
            close(log)

    def on_line(frame, event, _):
        path, line = paths.get(frame.f_code.co_filename), frame.f_lineno
        if event == "line" and line in waiting[path]:
            waiting[path].discard(line)
            note(f"{line} {path}\n")
        return on_line

    def on_call(frame, *_):
        name = frame.f_code.co_filename
        if name not in paths:
            paths[name] = None
            if name.rpartition("/")[2] in names:
                paths[name] = realpath(name)
        return on_line if waiting.get(paths[name]) else None

    names = {os.path.basename(path) for path in waiting}
    note("")  # The file shows that a Python was followed, even if it runs no wanted line.
    threading.settrace(on_call)
    sys.settrace(on_call)
