import os

import pytest
from hypothesis import settings

pytest_plugins = ["tests.support.parts"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

os.environ.update(
    CREWAI_DISABLE_TELEMETRY="true",
    CREWAI_TRACING_ENABLED="false",
    LANGSMITH_TRACING="false",
    PYTHON_DOTENV_DISABLED="1",
)


def pytest_configure(config):
    config.addinivalue_line("markers", "real_model: needs a model at MOOT_TEST_MODEL_URL, and may be skipped anywhere")


def _lacks_model(item):
    return item.get_closest_marker("real_model") and not os.environ.get("MOOT_TEST_MODEL_URL")


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    if _lacks_model(item):
        pytest.skip("needs MOOT_TEST_MODEL_URL (an OpenAI-compatible endpoint)")


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """Where every real part is meant to be installed, a skipped test is a failed one."""
    report = yield
    if report.skipped and os.environ.get("MOOT_FORBID_SKIPS") and not _lacks_model(item):
        report.outcome = "failed"
        report.longrepr = f"skipped although MOOT_FORBID_SKIPS is set: {report.longrepr[2]}"
    return report
