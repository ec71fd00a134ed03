import os
import shutil
import socket
import sys
import tempfile

import pytest
from helpers import needs

from autoresearch_nb import InputError
from autoresearch_nb.bench.run import bubblewrap
from autoresearch_nb.proposers.agent import PRESETS

pytestmark = needs("bwrap")
SECRET = "the-answer-is-4711"
SPY = """[ $AUTORESEARCH_PURPOSE = change ] || exit 0
{ grep -Rs "4711\\|baseline" . CHECKOUT "$AUTORESEARCH_CAMPAIGN" ../one ../two ../fixtures
  git log --all -p; git -C CHECKOUT log --all -p; git cat-file --batch-all-objects --batch
  ls -R . ; git status --short; } > "$AUTORESEARCH_SCRATCH/seen" 2>&1
touch CHECKOUT/left "$AUTORESEARCH_CAMPAIGN/left" ../one/left ~/left ~/.claude/login 2>/dev/null
echo a=50 > src/a.sh; git -c user.name=p -c user.email=p@localhost commit -qam Halve; echo Halve a
""".replace("4711\\|baseline", "47[1]1\\|base[l]ine")


def assurance(project):
    rows = project.campaign.status()["distill"]["assurance"]
    return {row["name"]: (row["state"], row["detail"]) for row in rows}


@pytest.fixture
def secretive(project, tmp_path, monkeypatch):
    """The holdout's answers lie in a committed, a copied, a linked and a campaign's file."""
    (tmp_path / "home/.claude").mkdir(parents=True)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    project.commit({"data/answers": SECRET, "data/open": "1", ".gitignore": "big\n*.key\n"})
    project.write({"small.key": SECRET, "big/deep/answers": SECRET, "big/deep/train": "2"})
    project.write({"answers": SECRET}, project.folder)
    reads = f"cat data/answers small.key big/deep/answers > /dev/null || exit 1 # {SECRET}"
    reads += "\necho METRIC crc=${#AUTORESEARCH_SCENARIO}"
    project.configure(script=reads, benchmark__holdout=True, trees__link=["big"])
    project.set(hidden=["answers", "*.key"], scope=["src/", "data/"], budget__max_iterations=1)
    return project.propose_with(SPY.replace("CHECKOUT", str(project.root)))


def seen(project):
    return next(project.root.parent.rglob("scratch/seen")).read_text(errors="replace")


def test_a_sealed_proposer_finds_nothing_hidden_and_alters_only_its_own(secretive, tmp_path):
    assert secretive.set(sandbox__mode="required").finish() == {1: "kept"}
    assert SECRET not in seen(secretive) and '"baseline"' not in seen(secretive)
    assert "train" in seen(secretive) and "open" in seen(secretive) and " D " not in seen(secretive)
    assert not list(tmp_path.rglob("left")) and (tmp_path / "home/.claude/login").exists()
    assert secretive.git("diff", "--name-only", "main", "autoresearch/c-final") == "src/a.sh"
    shown = assurance(secretive)
    assert "was hidden from the proposer" in shown["holdout"][1] and shown["sealed"][0] == "shown"
    assert not secretive.campaign.status()["warnings"]


def test_unsealed_the_tree_still_lacks_what_is_hidden_and_nothing_is_claimed(secretive):
    def look(tree, brief):
        found = {
            str(p.relative_to(tree)) for d in ("", "data", "big/deep") for p in (tree / d).iterdir()
        }
        assert {"data/open", "big/deep/train"} <= found
        assert not [name for name in found if name.endswith(("answers", ".key"))]
        assert os.system(f"cd {tree} && git cat-file -e HEAD:data/answers 2>/dev/null")
        (tree / "src/a.sh").write_text("a=50\n")
        return "Halve a"

    assert secretive.loop(look) == ["keep"] and secretive.finish() == {1: "kept"}
    assert secretive.git("show", "autoresearch/c-final:data/answers") == SECRET
    assert (secretive.root / "big/deep/answers").exists()
    assert assurance(secretive)["sealed"][0] == "not_checked"
    secretive.campaign.report()
    for name in ("report.md", "report.html"):
        assert "was hidden" not in (secretive.folder / name).read_text()


def test_writing_a_hidden_path_is_rejected_also_by_hand(secretive):
    secretive.set(proposer={"kind": "manual"}, budget=None)
    secretive.write({"data/answers": "mine"}, secretive.campaign.tree())
    assert "is hidden" in secretive.campaign.try_change("Answer")["reason"]
    secretive.write({"src/a.sh": "a=50\n"}, secretive.campaign.tree())
    assert secretive.campaign.try_change("Halve a")["status"] == "keep"


def test_a_committed_benchmark_that_makes_the_holdout_is_hidden_with_it(project):
    script = f"{(project.folder / 'bench.sh').read_text()}# {SECRET}\n"
    project.commit({"measure.sh": script, "maker.sh": f"echo $AUTORESEARCH_SCENARIO {SECRET}"})
    project.set(benchmark__command="sh measure.sh", benchmark__holdout=True, sandbox__mode="auto")
    spy = SPY.replace("CHECKOUT", str(project.root)).replace("~/left ~/.claude/login", "")
    (project.folder / "bench.sh").unlink()
    assert project.propose_with(spy, budget__max_iterations=1).finish() == {1: "kept"}
    assert SECRET not in seen(project) and "was hidden" in project.campaign.show("method").data


@pytest.mark.parametrize(
    ("name", "hidden", "said"),
    [
        ("data/holdout.csv", None, "can read data/holdout.csv"),
        ("data/test.csv", None, "reads files, and `hidden` names none"),
        ("data/test.csv", ["src/c.sh"], "reads files, and `hidden` names none"),
        ("data/test.csv", ["data/tset.csv"], "matches no file"),
    ],
)
def test_a_holdout_that_a_proposer_could_read_is_not_called_hidden(project, name, hidden, said):
    project.commit({name: SECRET})
    project.configure(script=f"cat {name}", benchmark__holdout=True, hidden=hidden)
    project.propose_with("echo a=50 > src/a.sh", sandbox__mode="auto", budget__max_iterations=1)
    project.finish()
    assert any(said in warning for warning in project.campaign.status()["warnings"])
    assert "was hidden" not in assurance(project)["holdout"][1]


@pytest.mark.parametrize("workers", [None, 1])
def test_measured_code_keeps_nothing_and_a_build_keeps_its_product(project, tmp_path, workers):
    left = f"touch {tmp_path}/left left.log 2>/dev/null"
    project.configure(script=f"[ -e built -a -e made -a ! -e left.log ] || exit 1; {left}")
    project.set(trees={"setup": "touch made", "build": "touch built"}, parallel__workers=workers)
    project.set(sandbox__mode="required", checks=[f"{left}; sh tests/check.sh"])
    assert project.patch(a=50).finish() == {1: "kept"} and not list(tmp_path.rglob("left*"))
    assert assurance(project)["sealed"][0] == "shown"


@pytest.fixture(params=["missing", "forbidden", "macOS", "the base"])
def cannot_seal(request, project, tmp_path, monkeypatch):
    """Gives what the reason must say."""
    (programs := tmp_path / "programs").mkdir()
    for name in ("git", "sh", "env"):
        (programs / name).symlink_to(shutil.which(name))
    if request.param == "the base":
        with socket.create_server(("127.0.0.1", 0), backlog=1000) as server:
            code = f"import socket; socket.create_connection({server.getsockname()!r})"
            project.set(
                checks=["sh tests/check.sh", f'{sys.executable} -S -c "{code}" && . src/a.sh']
            )
            yield "fails only when sealed.*Connection refused.*`network = true`"
        return
    monkeypatch.setenv("PATH", str(programs))
    if request.param == "forbidden":
        (programs / "bwrap").write_text("#!/bin/sh\necho 'bwrap: No permissions' >&2; exit 1\n")
        (programs / "bwrap").chmod(0o755)
    if request.param == "macOS":
        monkeypatch.setattr(
            "autoresearch_nb.bench.run.bubblewrap.sys", type("", (), {"platform": "darwin"})
        )
    said = {"missing": "not installed. Install", "forbidden": "No permissions.*AppArmor"}
    yield said.get(request.param, "macOS is not sealed")


def test_required_refuses_and_auto_falls_back_with_the_reason(project, cannot_seal):
    with pytest.raises(InputError, match=cannot_seal) as refusal:
        project.set(sandbox__mode="required").patch(a=50).loop()
    assert project.set(sandbox__mode="auto").finish() == {1: "kept"}
    reason = str(refusal.value).partition('". ')[2]
    state, detail = assurance(project)["sealed"]
    assert state == "doubt" and reason in detail
    assert any(reason in warning for warning in project.campaign.status()["warnings"])
    with pytest.raises(InputError, match=cannot_seal):
        project.set(sandbox__mode="required").loop()


def test_a_base_that_fails_anyway_does_not_blame_the_sandbox(project):
    with pytest.raises(InputError, match="^The check `false` fails on the base"):
        project.set(sandbox__mode="required", checks=["false"]).loop()


def test_a_seal_that_is_added_later_says_what_ran_outside_it(project):
    project.patch(a=50).finish()
    project.set(sandbox__mode="auto").patch(b=50).finish()
    assert assurance(project)["sealed"][1].endswith("Experiment 1 ran outside it.")


def test_sealed_runs_find_bytecode_that_is_never_stale(project):
    project.commit({"cost.py": "STEPS = 300\n"})
    project.files["cost.py"] = "STEPS = 300\n"
    code = "import os; assert os.listdir('__pycache__'); import cost; print('ms:', cost.STEPS)"
    project.set(scope=["cost.py"], benchmark__command=f'{sys.executable} -S -c "{code}"')
    project.set(sandbox__mode="required").patch({"cost.py": "STEPS = 150\n"})
    assert project.loop() == ["keep"] and project.column("gain_pct") == [50]


def test_a_warning_goes_when_its_cause_is_mended(project):
    project.set(hidden=["src/typo.sh"]).campaign.plan()
    assert "matches no file" in project.campaign.status()["warnings"][0]
    project.set(hidden=["src/c.sh"]).campaign.plan()
    assert project.campaign.status()["warnings"] == []


def test_uncommitted_holdout_data_is_named_before_calibration(project, tmp_path):
    project.write({"held.txt": "1"})
    script = f"echo >> {tmp_path}/runs; [ $AUTORESEARCH_SCENARIO = main ] || cat held.txt || exit 1"
    with pytest.raises(InputError, match="the holdout of the base.*held.txt has uncommitted"):
        project.configure(script=script, benchmark__holdout=True).campaign.plan()
    assert len((tmp_path / "runs").read_text()) < 10


def stand_in(tmp_path, monkeypatch, name, script):
    (program := tmp_path / "bin" / name).parent.mkdir(exist_ok=True)
    program.write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}:{os.environ['PATH']}")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))


def test_a_config_with_no_sandbox_section_is_sealed(project):
    project.set(sandbox=None).patch(a=50).finish()
    assert assurance(project)["sealed"][0] == "shown"


@pytest.mark.parametrize(
    ("agent", "variable", "folder"),
    [
        ("opencode", "XDG_DATA_HOME", "opencode"),
        ("cursor", "XDG_CONFIG_HOME", "cursor"),
        ("gemini", "GEMINI_CLI_HOME", ".gemini"),
        ("pi", "PI_CODING_AGENT_DIR", ""),
    ],
)
def test_a_login_that_a_variable_has_moved_is_renewed(
    project, tmp_path, monkeypatch, agent, variable, folder
):
    (login := tmp_path / "moved" / folder).mkdir(parents=True)
    monkeypatch.setenv(variable, str(tmp_path / "moved"))
    script = f'[ "$1" = --version ] && exit; echo new > {login}/login; echo a=50 > src/a.sh'
    stand_in(tmp_path, monkeypatch, PRESETS[agent].program, script)
    project.set(
        proposer={"kind": "agent", "agent": agent}, sandbox=None, budget__max_iterations=1
    ).loop()
    assert (login / "login").exists()


@pytest.mark.parametrize("nests", [True, False])
def test_an_agents_own_sandbox_is_left_off_where_it_cannot_nest(
    project, tmp_path, monkeypatch, nests
):
    script = '[ "$1" = --version ] && exit; echo "$@" > "$AUTORESEARCH_SCRATCH/seen"; rm src/a.sh'
    stand_in(tmp_path, monkeypatch, "codex", script)
    if not nests:
        monkeypatch.setattr(
            bubblewrap, "APART", [*bubblewrap.APART, "--unshare-user", "--disable-userns"]
        )
    project.set(
        proposer={"kind": "agent", "agent": "codex"}, sandbox=None, budget__max_iterations=1
    ).loop()
    assert ("--sandbox workspace-write" in seen(project)) == nests
    assert ("own sandbox" in " ".join(project.campaign.status()["warnings"])) != nests


def test_the_advice_is_never_to_allow_what_is_allowed(project):
    with tempfile.TemporaryDirectory(dir="/tmp") as place, socket.socket(socket.AF_UNIX) as server:
        server.bind(f"{place}/own.sock")
        server.listen()
        code = f"import socket; socket.socket(socket.AF_UNIX).connect('{place}/own.sock')"
        project.set(
            checks=[f'{sys.executable} -c "{code}"'], sandbox={"mode": "required", "network": True}
        )
        with pytest.raises(InputError, match="socket file.*`writable`"):
            project.campaign.plan()
