import shutil
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from autoresearch_nb.git.branches import Branches
from autoresearch_nb.git.command import Git
from autoresearch_nb.git.repository import Repository
from autoresearch_nb.git.worktree import Worktree


@pytest.mark.parametrize("meanwhile", ["add", "list"])
def test_a_worktree_that_is_half_made_fails_no_other(project, tmp_path, monkeypatch, meanwhile):
    repository, half_made, raw = Repository(project.root), Event(), Git.raw
    head, other_has_come, lock = repository.resolve("HEAD"), Event(), repository.worktrees_lock

    def noted_lock():
        if half_made.is_set():
            other_has_come.set()
        return lock()

    def slowly(git, *arguments, **options):
        """Git writes a worktree's files one by one, and dies on another's empty `commondir`."""
        if str(tmp_path / "slow") in arguments:
            (entry := repository.common / "worktrees/slow").mkdir(parents=True)
            (entry / "gitdir").write_text(f"{tmp_path}/slow/.git\n")
            (entry / "commondir").touch()
            half_made.set()
            assert other_has_come.wait(60)
            shutil.rmtree(entry)
        return raw(git, *arguments, **options)

    monkeypatch.setattr(Git, "raw", slowly)
    monkeypatch.setattr(repository, "worktrees_lock", noted_lock)
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(Worktree(repository, tmp_path / "slow").create, head, repository.top)
        assert half_made.wait(60)
        if meanwhile == "add":
            Worktree(repository, tmp_path / "other").create(head, repository.top)
            assert (tmp_path / "other/.git").exists()
        else:
            assert not Branches(repository, "c").checked_out("autoresearch/c")
        slow.result()
