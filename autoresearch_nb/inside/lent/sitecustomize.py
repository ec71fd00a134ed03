"""Starts one of the modules beside it in each Python that has this folder on its PYTHONPATH.

So the tracer and the recorder run in the user's environment, and nothing is installed there.
"""

import os
import sys


def hand_on():
    """Run the project's own sitecustomize, if it has one, since this file hides it."""
    ours = sys.modules.pop(__name__)
    try:
        import sitecustomize  # noqa: F401
    except ImportError:
        sys.modules[__name__] = ours


lent = __import__(os.environ["AUTORESEARCH_LENT"]) if "AUTORESEARCH_LENT" in os.environ else None
sys.path[:] = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
hand_on()
if lent:
    lent.start()
