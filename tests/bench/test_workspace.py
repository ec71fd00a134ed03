import sys


def test_the_trees_own_python_runs_and_never_stale_bytecode(project, monkeypatch):
    project.files["src/app.py"] = "COST = 90\n"
    project.commit({"src/app.py": "COST = 90\n"})
    monkeypatch.setenv("PYTHONPATH", str(project.root / "src"))  # as an editable install does
    project.set(benchmark__command=f"{sys.executable} -c 'import app; print(\"ms:\", app.COST)'")
    for cost in (80, 85, 70, 75):
        project.patch({"src/app.py": f"COST = {cost}\n"}, stacks=cost % 10 == 0)
    project.loop()
    assert project.column("value") == [80, 85, 70, 75]


def test_ignored_files_links_setup_and_build_reach_the_trees(project):
    project.commit({".gitignore": "*.mo\ndata\n.venv\nbig.bin\nbuilt\n"})
    tool = {".venv/bin/tool": "#!/bin/sh\n", "data/x": "", "de.mo": "", "big.bin": "x" * 2**21}
    project.write(tool)
    (project.root / ".venv/bin/tool").chmod(0o755)
    needs = "set -e; cat de.mo data/x made; tool; .venv/bin/tool; . ./built"
    project.configure(script=needs, trees__link=["data"], trees__setup="touch made")
    assert (
        project.set(trees__build="cat src/*.sh > built").patch(a=1).patch(b=1).loop()
        == ["keep"] * 2
    )
    found = project.records("segment")[0]["preflight"]
    assert found["copied"] == ["de.mo"] and "big.bin" in found["left_out"]


def test_a_build_may_rewrite_a_tracked_file(project):
    project.configure("c", trees__build="sh -n src/a.sh && sed s/a/c/ src/a.sh > src/c.sh")
    assert project.patch(a=50).loop() == ["keep"]


def test_setup_cannot_reach_the_users_venv(project):
    project.commit({".gitignore": ".venv\n"})
    project.write({".venv/mine": ""})
    project.set(trees__setup="mkdir -p .venv; rm -f .venv/mine").campaign.plan()
    assert (project.root / ".venv/mine").exists()
