"""Starts coverage.py in the project's own Python, while distill looks for lines that never ran."""

import json
import os
import sys

HERE = os.path.dirname(__file__)


def start():
    sys.path.append(os.path.join(HERE, "lent"))  # last, so that the project's own copy wins
    import coverage

    with open(os.path.join(HERE, "include.json")) as patterns:
        tracer = coverage.Coverage(
            data_file=os.path.join(HERE, "data", "ours"),
            data_suffix=True,
            auto_data=True,
            config_file=False,
            include=json.load(patterns),
        )
    silenced = ["no-data-collected", "no-ctracer", "already-imported", "trace-changed"]
    tracer.set_option("run:disable_warnings", silenced)
    tracer.set_option("run:concurrency", ["thread"])
    tracer.start()
    leave = os._exit

    def save_and_leave(status):  # as the children of multiprocessing do
        try:
            tracer.save()
        finally:
            leave(status)

    os._exit = save_and_leave


def hand_on():
    """To the sitecustomize that this one stands in front of."""
    ours = sys.modules.pop(__name__)
    try:
        import sitecustomize  # noqa: F401
    except ImportError:
        sys.modules[__name__] = ours


sys.path[:] = [folder for folder in sys.path if folder != HERE]
hand_on()
try:  # noqa: SIM105
    start()
except Exception:  # a Python too old for this coverage.py; the report says what was not followed
    pass
