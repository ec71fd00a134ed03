"""The magics, and an interrupt, in a real kernel."""

import psutil
import pytest
from helpers import wait_for
from jupyter_client.manager import start_new_kernel

SLOW = "out = []\nfor n in numbers:\n    out.append(sum([n] * 300) // 300)\ntotal = sum(out)"


@pytest.fixture
def kernel(tmp_path):
    manager, client = start_new_kernel(cwd=str(tmp_path))

    def run(code):
        said = []

        def note(message):
            content = message["content"]
            said.append(content.get("data", {}).get("text/plain") or content.get("evalue", ""))

        client.execute_interactive(code, output_hook=note, timeout=300)
        return "".join(said)

    run("%load_ext autoresearch_nb\nnumbers = [*range(200)]")
    yield run, manager, client
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def test_cells_are_compared_and_an_interrupt_leaves_no_process(kernel):
    run, manager, client = kernel
    assert "× faster" in run(f"%%faster\n{SLOW}\n# ---\ntotal = sum(numbers)")
    assert run("'total' in globals(), 'out' in globals(), len(numbers)") == "(False, False, 200)"
    run(SLOW)
    assert "at result.total" in run("%%faster\ntotal = sum(set(numbers))")
    assert "at result.a" in run("%%faster\na = 1\nb = a\n# ---\na = 2\nb = 1")
    assert "Not the same" in run("%%faster max(numbers)\nnumbers[-1]")
    client.execute(
        "import time, autoresearch_nb as a; a.faster(time.sleep, time.sleep, [600])",
        stop_on_error=False,
    )
    process = psutil.Process(manager.provisioner.process.pid)
    wait_for(process.children)
    manager.interrupt_kernel()
    wait_for(lambda: not process.children())
    assert run("total") == "19900"


def test_a_cell_is_optimized_under_a_dashboard_and_is_left_as_it_was(kernel):
    run, *_ = kernel
    run(
        "ideas = iter(['total = sum(numbers)'])\ndef mine(current, brief): return next(ideas, None)"
    )
    said = run(f"%%optimize mine --set behaviour.seconds=0.3\n{SLOW}")
    assert "VBox(" in said and "+total = sum(numbers)" in said
    assert run("_.best, 'total' in globals()") == "('total = sum(numbers)', False)"
