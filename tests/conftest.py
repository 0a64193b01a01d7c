import gc
import shutil
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

pytest_plugins = ["support.browser", "support.cards"]

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "cases" in item.fixturenames:
            item.add_marker(pytest.mark.published)


def pytest_collection_finish():
    # Searching the libraries' objects for garbage again and again would slow every test.
    gc.freeze()
    gc.set_threshold(50_000)
    # A background job ignores interrupts, and so would the runs that the tests interrupt.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def cases():
    """Published audits with their right answers. They belong to others, so they are read in place."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "cases"
    if not folder.is_dir():
        pytest.fail("the published audits are not in ../shared/cases")
    return folder


@pytest.fixture(scope="session")
def newer_cases(cases):
    """The same for format 1.1."""
    return cases.with_name("cases-1.1")


@pytest.fixture(autouse=True)
def _tracebacks(monkeypatch):
    """The command line turns a crash into a message; a test must see it as a crash."""
    monkeypatch.setenv("FAIRNESS_CARD_TRACEBACK", "1")


@pytest.fixture
def qwen(cases, tmp_path):
    """A copy of the published Qwen card, to change at will."""
    folder = shutil.copytree(cases / "qwen-audit", tmp_path / "qwen", copy_function=shutil.copyfile)
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o755)
    return folder / "card.yaml"
