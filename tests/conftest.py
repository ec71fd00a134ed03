import os

import pytest
import sparing
from hypothesis import settings
from sample import Project

from autoresearch_nb.jupyter import launcher
from autoresearch_nb.report.pictures import figures

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """No test sees the user's git settings, memory, trees or measurement lock."""
    for name in ("XDG_CACHE_HOME", "XDG_DATA_HOME", "AUTORESEARCH_LOCK", "IPYTHONDIR"):
        monkeypatch.setenv(name, str(tmp_path / name.lower()))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("MPLCONFIGDIR", str(tmp_path.parent / "matplotlib"))
    # Our own plugins would add seconds to every pytest that a sample project runs.
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")


@pytest.fixture(scope="session")
def shared_kernel():
    kernel = sparing.SharedKernel()
    with kernel.stack:
        yield kernel


@pytest.fixture(autouse=True)
def spared(request, monkeypatch, shared_kernel):
    if not request.node.get_closest_marker("whole"):
        monkeypatch.setattr(Project, "execute", sparing.execute_in_this_process)
        monkeypatch.setattr(launcher, "kernel_manager", shared_kernel)
        monkeypatch.setattr(figures, "pairs_plot", sparing.blank_plot)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project", a=100, b=100, c=100).configure()


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    skipped = reporter.stats.get("skipped", []) if reporter else []
    if os.environ.get("FAIL_ON_SKIP") and any("optional:" not in str(s.longrepr) for s in skipped):
        session.exitstatus = 1
