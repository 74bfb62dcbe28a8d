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


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """Where every real part is meant to be installed, a skipped test is a failed one."""
    report = yield
    if report.skipped and os.environ.get("MOOT_FORBID_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"skipped although MOOT_FORBID_SKIPS is set: {report.longrepr[2]}"
    return report
