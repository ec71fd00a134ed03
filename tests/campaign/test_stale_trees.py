"""All that a tree is made from follows its commit."""

import pytest
from helpers import needs
from sample import Project

from autoresearch_nb import InputError

INSTALL = 'mkdir -p installed; cp deps.lock installed/; echo run >> "$AUTORESEARCH_CAMPAIGN/setups"'


@pytest.fixture
def depending(project):
    """The metric counts the installed version of a dependency."""
    project.files["deps.lock"] = "dep=100\n"
    project.commit({"deps.lock": "dep=100\n", ".gitignore": "installed\n"})
    return project.configure("a + dep", ". installed/deps.lock", trees__setup=INSTALL)


def test_a_rebase_sets_the_trees_up_again(depending):
    depending.patch(a=50).finish()
    depending.commit({"deps.lock": "dep=7\n"})
    depending.campaign.rebase()
    assert depending.column("value") == [150, 57]


def test_a_new_base_sets_them_up_again_whatever_the_scope(depending):
    depending.commit(
        {
            "src/list.sh": "dep=100\n",
            "one.sh": "sh two.sh",
            "two.sh": "mkdir installed; cp src/l* installed/deps.lock",
        }
    )
    depending.set(trees__setup="sh one.sh").campaign.plan()
    depending.commit({"src/list.sh": "dep=7\n"})
    assert depending.patch(a=50).loop() == ["keep"] and depending.column("value") == [57]


def test_a_change_of_the_lock_file_is_judged_with_its_own_dependencies(depending):
    depending.set(scope=["src/", "deps.lock"], trees__setup=f"{INSTALL}; sh -n deps.lock")
    depending.patch({"deps.lock": "dep=40\n"}).patch(a=50).patch({"deps.lock": "(\n"})
    assert depending.loop() == ["keep", "keep", "crash"]
    assert depending.column("value")[:2] == [140, 90]


def test_a_change_of_code_alone_costs_no_new_setup(depending):
    depending.patch(a=50).patch(a=40).patch(a=60).finish()
    assert (depending.folder / "setups").read_text().count("run") == 3  # one for each tree


def test_a_submodule_follows_its_pin(project, tmp_path):
    library = Project(tmp_path / "library", dep=100)
    project.git(
        "-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library.root), "lib"
    )
    project.git("commit", "-qm", "Add the library")
    project.configure("a + dep", ". lib/src/dep.sh").patch(a=50).finish()
    library.commit({"src/dep.sh": "dep=7\n"})
    project.git("-C", "lib", "pull", "-q")
    project.git("commit", "-qam", "Move the pin")
    project.campaign.rebase()
    assert project.column("value") == [150, 57]


def test_a_run_before_the_first_experiment_takes_the_latest_commit(project):
    project.campaign.plan()
    latest = project.commit({"src/b.sh": "b=1\n"})
    assert project.patch(a=50).loop() == ["keep"] and project.column("value") == [151]
    assert project.records("segment")[-1]["base_commit"] == latest


def test_an_encrypted_file_is_as_in_the_checkout(project, tmp_path):
    """The filter looks for its key where git-crypt does."""
    crypt = '[ -f "$(git rev-parse --git-dir)/git-crypt/key" ] && tr a-z n-za-m'
    project.write({".git/git-crypt/key": "made up"})
    for setting, value in {"smudge": crypt, "clean": crypt, "required": "true"}.items():
        project.git("config", f"filter.git-crypt.{setting}", value)
    project.commit({".gitattributes": "vault filter=git-crypt\n"})
    project.commit({"vault": "extra=5\n"})
    project.configure("a + extra", ". ./vault")

    def propose(tree, brief):
        assert not (tree / "vault").exists()
        (tree / "src/a.sh").write_text("a=50\n")
        return "Halve a"

    assert project.set(budget__max_iterations=1).loop(propose) == ["keep"]
    assert project.column("value") == [55]


OPTIONAL_BUILD = "cc -shared src/fast.c -o src/fast.cpython-311.so || true"


@pytest.fixture
def extended(project):
    project.files["src/fast.c"] = "int fast(void) { return 1; }\n"
    project.commit({"src/fast.c": project.files["src/fast.c"], ".gitignore": "*.so\n"})
    return project


def test_an_extension_that_the_checkout_has_and_the_trees_lack_is_refused(extended):
    extended.write({"src/fast.cpython-311.so": b"\0"})
    with pytest.raises(InputError, match=r"src/fast.*trees\.build"):
        extended.set(scope=["src/*.sh"]).campaign.plan()
    arguments = ["HEAD", "HEAD", "--command", "true"]
    assert "--build" in extended.cli("compare", *arguments, code=2)


def test_code_in_scope_that_nothing_compiles_is_refused(extended):
    with pytest.raises(InputError, match=r"src/fast\.c.*trees\.build"):
        extended.campaign.plan()


@needs("cc")
def test_a_change_under_which_an_optional_build_fails_is_a_crash(extended):
    extended.set(trees__build=OPTIONAL_BUILD).patch({"src/fast.c": "int fast(\n"}, False, a=50)
    assert extended.patch(a=60).loop() == ["crash", "keep"]
    assert "no longer makes src/fast" in extended.column("reason")[0]
