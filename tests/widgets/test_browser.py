import os
import re
import shutil
import subprocess
import tomllib
import urllib.request
from contextlib import suppress
from pathlib import Path

import pytest
from helpers import free_port, needs, wait_for
from playwright.sync_api import expect, sync_playwright
from sample import CLI, Project
from scripts import play

pytestmark = needs("chromium")
expect.set_options(timeout=120_000)
HOSTILE = "<img src=x onerror=alert(1)></pre><script>alert(2)</script> $a_b_c^ and $x {{7*7}}"
QUIET = [
    "--LabApp.expose_app_in_browser=True",
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
]


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        options = ["--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=options)
        page = browser.new_page(viewport={"width": 1300, "height": 1900})
        page.set_default_timeout(120_000)
        page.route(re.compile(r"https?://(?!127\.0\.0\.1)"), lambda route: route.abort())
        yield page
        browser.close()


def photograph(page, name):
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=f"{folder}/{name}.png")


@pytest.mark.whole
def test_a_report_is_offline_fits_a_phone_and_keeps_text_as_text(project, page):
    crash = "[ $0 = tests/check.sh ] || exit 1"
    turns = iter([(crash, HOSTILE)] * 2 + [(f"a=50 # {HOSTILE}", HOSTILE)])

    def propose(tree, brief):
        for line, description in turns:
            (tree / "src/a.sh").write_text(f"a=100\n{line}\n")
            return {
                "description": description,
                "hypothesis": f"See {Path.home()}/x",
                "ideas": [HOSTILE],
            }
        return None

    project.set(goal=HOSTILE).loop(propose)
    assert project.finish() == {2: "kept"}
    events = []
    page.on("dialog", lambda dialog: events.append(dialog.message))
    page.on("request", lambda request: events.append(request.url))
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto((report := project.campaign.report()).as_uri())
    assert page.locator("h1").inner_text() == HOSTILE and page.locator("script").count() == 0
    assert [event for event in events if not event.startswith("data:")] == [report.as_uri()]
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert (
        "See ~/x" in report.read_text()
        and "<script" not in (project.folder / "report.md").read_text()
    )


@pytest.fixture
def lab(tmp_path):
    project, port = Project(tmp_path / "project", a=100, b=100, c=100), free_port()
    hold = f"while [ $b = 50 ] && [ -s {tmp_path}/hold ]; do sleep 0.1; done"
    project.commit({"Makefile": "test:\n\tsh tests/check.sh\n"})
    project.commit(
        {"measure.sh": f'for f in src/*; do . ./$f; done; {hold}\necho "METRIC ms=$((a+b+c))"'}
    )
    folders = ("CONFIG_DIR", "DATA_DIR", "RUNTIME_DIR")
    env = os.environ | {f"JUPYTER_{name}": str(tmp_path / name) for name in folders}
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        f"--port={port}",
        "--IdentityProvider.token=t",
    ]
    server = subprocess.Popen([*CLI, "lab", *options, *QUIET], cwd=project.root, env=env)
    url = f"http://127.0.0.1:{port}"

    def answers():
        with suppress(OSError):
            return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{url}/api")

    try:
        wait_for(answers)
        yield project, f"{url}/lab/tree/autoresearch/plan.ipynb?token=t"
    finally:
        (tmp_path / "hold").write_text("")
        server.terminate()
        server.wait()


def run_the_notebook(page):
    session = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session"
    page.wait_for_function(f"{session}?.kernel?.status === 'idle'")
    page.evaluate("window.jupyterapp.commands.execute('notebook:run-all-cells')")


# Whether an element's text is much lighter or darker than the first background behind it.
LEGIBLE = """element => {
    const light = colour => colour.match(/[\\d.]+/g).slice(0, 3).reduce((a, b) => +a + +b) / 765;
    let back = element;
    while (getComputedStyle(back).backgroundColor.endsWith(', 0)')) back = back.parentElement;
    const [ink, paper] = [getComputedStyle(element).color, getComputedStyle(back).backgroundColor];
    return Math.abs(light(ink) - light(paper)) > 0.35;
}"""


def test_plan_start_stop_reattach_resume_and_report_in_jupyterlab(lab, page, tmp_path):
    project, url = lab
    themes = tmp_path / "CONFIG_DIR/lab/user-settings/@jupyterlab/apputils-extension"
    project.write({"themes.jupyterlab-settings": '{"theme": "JupyterLab Dark"}'}, themes)
    page.set_viewport_size({"width": 1280, "height": 800})

    def click(name):
        page.get_by_role("button", name=name, exact=True).click()

    def field(name):
        return page.get_by_label(name, exact=True)

    page.goto(url)
    run_the_notebook(page)
    field("Name").fill("c")
    field("Goal").fill("Add up faster")
    photograph(page, "top")
    field("Command").fill("sh measure.sh")
    click("Try it")
    expect(field("Metric")).to_have_value("ms")
    expect(field("Checks")).to_have_value("make test")
    field("Scope").fill("")
    field("Tracked files").select_option("src/")
    expect(field("Scope")).to_have_value("/src/")
    field("Proposer").select_option(label="A folder of patches")
    page.get_by_text("Safeguards", exact=True).click()
    field("Guards").fill("not a guard")
    click("Save")
    expect(page.get_by_text("Guards: `not a guard` is not a guard")).to_be_visible()
    photograph(page, "form")
    field("Guards").fill("memory_mb < 900")
    page.get_by_role("button", name="Run preflight").dblclick()
    expect(page.get_by_text("Preflight passed.")).to_be_visible()
    field("Checks").fill("false")
    expect(page.get_by_text("The settings have changed")).to_be_visible()
    click("Run preflight")
    expect(page.get_by_text("The check `false` fails")).to_be_visible()
    expect(page.get_by_role("button", name="Start", exact=True)).to_be_disabled()
    field("Checks").fill("make test")
    click("Run preflight")
    expect(page.get_by_text("The metric is exact, about")).to_be_visible()
    page.get_by_text("The metric is exact, about").scroll_into_view_if_needed()
    photograph(page, "preflight")

    project.patch(a=50).patch(b=50).patch(c=150)
    (tmp_path / "hold").write_text("wait")
    click("Start")
    expect(page.get_by_role("button", name="Stop", exact=True)).to_be_in_viewport()
    expect(page.get_by_role("cell", name="Change 1")).to_be_visible()
    expect(page.get_by_text("Running: 002 Change 2")).to_be_visible()
    field("Steer").fill("Look at c")
    click("Save steering")
    click("Stop")
    stopping = page.get_by_text("Stopping after this step: 002 Change 2")
    expect(stopping).to_be_visible()
    page.evaluate("window.jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    page.evaluate("window.jupyterapp.commands.execute('notebook:clear-all-cell-outputs')")
    expect(stopping).to_have_count(0)
    run_the_notebook(page)
    expect(stopping).to_be_visible()
    page.reload()  # The kernel lives on, and must now send the state of all its widgets.
    run_the_notebook(page)
    expect(stopping).to_be_visible()
    expect(page.get_by_role("button", name="Stop", exact=True)).to_be_visible()
    photograph(page, "reloaded")
    (tmp_path / "hold").write_text("")
    expect(page.get_by_text("Stopped by the user.")).to_be_visible()
    assert project.column("status") == ["keep", "keep"]

    page.get_by_role("button", name="Resume").dblclick()
    expect(page.get_by_text("Finished.")).to_be_visible()
    field("Experiment").select_option(label="3. Change 3")
    expect(page.get_by_text("+c=150")).to_be_visible()
    expect(page.locator(".jp-OutputArea").get_by_role("alert")).to_have_count(0)
    for theme in ("JupyterLab Dark", "JupyterLab Light"):
        change = "theme => window.jupyterapp.commands.execute('apputils:change-theme', {theme})"
        page.evaluate(change, theme)
        expect(page.locator("body")).to_have_attribute("data-jp-theme-name", theme)
        expect(page.locator("#jupyterlab-splash")).to_have_count(0)
        for words in (
            "c=150",
            "Finished.",
            "Worse.|Slower.",
            "keep",
            "Shown",
            "sh tests|make test",
        ):
            assert page.get_by_text(re.compile(words)).first.evaluate(LEGIBLE), words
        photograph(page, f"dashboard in {theme}")
    with page.expect_popup() as opened:
        page.get_by_role("link", name="Open report").click()
    expect(opened.value.get_by_text("+33.3%").first).to_be_visible()
    click("Accept it")
    expect(page.get_by_text("Give your reason first")).to_be_visible()
    field("Experiment").select_option(label="2. Change 2")
    field("Your reason").fill("-x is not needed")
    click("Drop it")
    expect(page.get_by_text("Dropped by the user: -x is not needed.").first).to_be_visible()
    expect(page.get_by_text("Finished.")).to_be_visible()
    assert project.final("b") == "b=100"
    assert (project.folder / "steer.md").read_text() == "Look at c"
    assert not project.git("status", "--short")


FOCUSED = """() => {
    const element = document.activeElement;
    return (element.labels?.[0] ?? element).innerText?.trim();
}"""


def test_a_whole_plan_by_keyboard_and_then_a_block_and_rulings(lab, page):
    project, url = lab
    flip = '[ "$AUTORESEARCH_SCENARIO" = main ] || a=$((201 - a))'
    project.commit(
        {"measure.sh": f'for f in src/*; do . ./$f; done; {flip}\necho "METRIC ms=$((a+b+c))"'}
    )
    keys = page.keyboard

    def tab_to(name):
        for _ in range(120):
            if page.evaluate(FOCUSED) == name:
                return
            keys.press("Tab")
        raise AssertionError(f"Tab never reaches {name}")

    def write(name, text):
        tab_to(name)
        keys.press("Control+a")
        keys.insert_text(text)

    def press(name, key="Enter"):
        tab_to(name)
        keys.press(key)

    page.goto(url)
    run_the_notebook(page)
    expect(page.get_by_text("This was found in the project")).to_be_visible()
    photograph(page, "first screen")
    page.get_by_label("Campaign", exact=True).focus()
    expect(page.get_by_label("Campaign", exact=True)).to_have_value("A new campaign")
    write("Name", "Мой")
    write("Command", "sh measure.sh")
    expect(page.get_by_label("Measure", exact=True)).to_have_value(
        re.compile("A benchmark of mine")
    )
    write("Metric", "ms")
    write("Scope", "src/")
    press("Proposer", "m")  # which would turn this cell into Markdown
    press("Proposer", "b")  # which would add one
    expect(page.get_by_label("Proposer", exact=True)).to_have_value("Me, by hand")
    press("Budget and thresholds")
    expect(page.get_by_label("Most experiments")).to_be_visible()
    write("Most experiments", "1,000")
    press("More about the benchmark")
    expect(page.get_by_label("It has a holdout scenario")).to_be_visible()
    press("It has a holdout scenario", "Space")
    press("Run preflight")
    expect(page.get_by_text("Preflight passed. It starts from commit")).to_be_visible()
    photograph(page, "by keyboard")
    press("Start")
    expect(page.get_by_text("Open the tree, edit a file")).to_be_visible()
    cells = "window.jupyterapp.shell.currentWidget.content.widgets.map(cell => cell.model.type)"
    assert page.evaluate(cells) == ["markdown", "code"]

    project.folder = project.root / "autoresearch/мой"
    wait_for(lambda: project.campaign.status()["state"] != "running")
    for name, value in (("a", 50), ("b", 110)):
        (project.campaign.tree() / f"src/{name}.sh").write_text(f"{name}={value}\n")
        project.campaign.try_change(f"Set {name}")
    project.campaign.accept(1, "I want it")
    project.campaign.distill()
    expect(page.get_by_text("because the holdout is worse")).to_be_visible()
    expect(page.get_by_role("button", name="Build the branch anyway")).to_be_visible()
    page.get_by_label("Experiment", exact=True).select_option(label="2. Set b")
    expect(page.get_by_role("button", name="Accept it")).to_be_visible()
    expect(page.get_by_role("button", name="Drop it")).to_be_hidden()
    photograph(page, "blocked")


HAND_WRITTEN = """# Mine
goal = '''One
two'''
scope = ["src/"]
checks = ["sleep 600"]

[budget]
max_iterations = 5

# How it is timed
[benchmark]
command = "sh measure.sh"
metric = "ms"

[proposer]
kind = "search"
parameters = [
  { file = "src/a.sh", name = "a", low = 1, high = 512 },  # wide
  { file = "src/b.sh", name = "b", choices = ["1", "a,b"] },
]

[sandbox]
network = true
""".replace("\n", "\r\n")


def test_editing_a_hand_written_file_in_jupyterlab(lab, page):
    project, url = lab
    project.folder.mkdir(parents=True)
    (file := project.folder / "campaign.toml").write_bytes(HAND_WRITTEN.encode())

    def click(name):
        page.locator(".jupyter-button", has_text=name).locator("visible=true").click()

    def field(name):
        return page.get_by_label(name, exact=True).locator("visible=true")

    page.goto(url)
    run_the_notebook(page)
    click("Safeguards")
    expect(field("Sandbox")).to_have_value("Where possible")
    click("Budget and thresholds")
    field("Metric").fill("accuracy")
    expect(field("Least gain, %")).to_have_value("0.1")
    field("Metric").fill("ms")
    expect(field("Least gain, %")).to_have_value("")
    field("Measure").select_option(label="Write one from a template: python")
    expect(field("Command")).to_have_value(re.compile("bench.py"))
    field("Measure").select_option(index=0)
    expect(field("Command")).to_have_value("sh measure.sh")

    field("Most experiments").fill("many")
    click("Save")
    expect(page.get_by_text("Correct the marked fields: Most experiments.")).to_be_visible()
    field("Most experiments").fill("")
    expect(page.get_by_text(re.compile("marked fields|Most experiments:"))).to_have_count(0)
    field("Goal").fill("One\ntwo\nthree")
    field("From").fill("2")
    field("Choices").fill(f"{field('Choices').input_value()}, 3")
    click("Save")
    expect(page.get_by_text("Saved autoresearch/c/campaign.toml")).to_be_visible()
    photograph(page, "hand-written")
    saved, expected = file.read_bytes().decode(), tomllib.loads(HAND_WRITTEN)
    expected["goal"], expected["budget"] = "One\ntwo\nthree", {}
    ranged, listed = expected["proposer"]["parameters"]
    ranged["low"], listed["choices"] = 2, ["1", "a,b", 3]
    assert {"budget": {}} | tomllib.loads(saved) == expected
    assert saved.count("\n") == saved.count("\r\n") and "\\n" not in saved
    assert "high = 512 },  # wide" in saved and "# How it is timed" in saved

    field("Proposer").select_option(label="Me, by hand")
    click("Run preflight")
    expect(page.get_by_text("checking: sleep 600")).to_be_visible()
    click("Stop preflight")
    expect(page.get_by_text("interrupted").first).to_be_visible()
    field("Checks").fill("make test")
    click("Run preflight")
    expect(page.get_by_text("Preflight passed. It starts from commit")).to_be_visible()
    commit = project.commit({"later": ""})
    expect(page.get_by_text(f"Start takes your new commit {commit[:7]}")).to_be_visible()


def test_crashes_costs_and_rulings_in_jupyterlab(lab, page):
    project, url = lab
    crash = "1; [ $0 = tests/check.sh ] || exit 1"
    play(
        project.configure(),
        (50, {"description": "Halve a", "cost_usd": 0.25}),
        ({"b": 101}, {"description": "Clearer b", "cost_usd": 0.25}),
        ({"c": 50}, {"description": "Halve c", "tokens": 9}),
        *[(f"{n}{crash}", {"description": f"Crash {n}", "cost_usd": 0}) for n in range(20)],
    )
    project.campaign.distill()
    project.campaign.finalize()

    def said(words):
        return page.get_by_text(words).first

    def rule(experiment, button, reason):
        page.get_by_label("Experiment", exact=True).select_option(label=experiment)
        page.get_by_label("Your reason").fill(reason)
        page.get_by_role("button", name=button).click()
        expect(said(f"by the user: {reason}")).to_be_visible()
        expect(page.get_by_role("button", name=button)).to_be_hidden()
        expect(said("Finished.")).to_be_visible()

    page.goto(url)
    run_the_notebook(page)
    expect(said("Finished.")).to_be_visible()
    expect(said("git merge autoresearch/c-final")).to_be_visible()
    expect(said("cost $0.500, and 1 call of unknown cost")).to_be_visible()
    expect(page.get_by_text("Fix the cause")).to_have_count(0)
    rule("3. Halve c", "Drop it", "Too clever")
    rule("2. Clearer b", "Accept it", "Easier to read")
    for description, standing in (("Halve c", "dropped"), ("Clearer b", "accepted")):
        expect(page.get_by_role("row").filter(has_text=description).last).to_contain_text(standing)
    expect(page.get_by_text("Distill dropped")).to_have_count(0)
    assert (project.final("b"), project.final("c")) == ("b=101", "c=100")
    photograph(page, "rulings")
