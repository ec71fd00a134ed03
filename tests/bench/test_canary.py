import pytest
from helpers import needs

from autoresearch_nb import InputError

MAKEFILE = (
    "$(OUT)/values: $(wildcard src/*.sh)\n\tsh -n src/a.sh && mkdir -p $(OUT) && cat $^ > $@\n"
)


@needs("make")
@pytest.mark.parametrize("setup", [None, "touch made"])
def test_a_build_folder_that_the_trees_share_is_refused(project, tmp_path, monkeypatch, setup):
    project.commit({"Makefile": MAKEFILE, ".gitignore": "out\n"})
    project.set(benchmark__command='. "$OUT/values"; echo ms: $a', trees={"build": "make"})
    monkeypatch.setenv("OUT", str(tmp_path / "shared"))
    with pytest.raises(InputError, match="OUT points outside"):
        project.set(trees__setup=setup).patch(a=50).loop()


@needs("make")
@pytest.mark.parametrize("stale", ["setup", "commit"])
def test_a_trees_own_earlier_build_is_not_taken_for_a_shared_one(project, monkeypatch, stale):
    monkeypatch.setenv("OUT", "out")
    project.commit({"Makefile": MAKEFILE})
    project.set(benchmark__command=". out/values; echo ms: $a", trees={"build": "make -B"})
    if stale == "setup":
        project.set(trees__setup="make")
    else:
        project.commit({"out/values": "a=100\nb=100\nc=100\n"})
    assert project.patch(a=50).loop() == ["keep"]


def test_each_tree_gets_its_own_folder_for_a_build_variable(project, tmp_path, monkeypatch):
    monkeypatch.setenv("CARGO_TARGET_DIR", str(tmp_path / "shared"))
    build = 'mkdir -p "$CARGO_TARGET_DIR" && cat src/*.sh > "$CARGO_TARGET_DIR/values"'
    project.set(benchmark__command='. "$CARGO_TARGET_DIR/values"; echo ms: $a', trees__build=build)
    assert project.patch(a=50).patch(a=70).loop() == ["keep", "discard"]
    assert project.column("value") == [50, 70] and not (tmp_path / "shared").exists()
