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


# Marks for tests that run only on request, each with the variable that asks for them and what that names.
ON_REQUEST = {
    "real_model": ("MOOT_TEST_MODEL_URL", "an OpenAI-compatible endpoint"),
    "cluster": ("MOOT_TEST_CLUSTER", "leave to use the Kubernetes cluster in KUBECONFIG"),
}


def pytest_configure(config):
    for mark, (variable, what) in ON_REQUEST.items():
        config.addinivalue_line("markers", f"{mark}: needs {variable} ({what}), and may be skipped anywhere")


def _not_requested(item):
    for mark, (variable, what) in ON_REQUEST.items():
        if item.get_closest_marker(mark) and not os.environ.get(variable):
            return f"needs {variable} ({what})"
    return None


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    if why := _not_requested(item):
        pytest.skip(why)


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """Where every real part is meant to be installed, a skipped test is a failed one."""
    report = yield
    if report.skipped and os.environ.get("MOOT_FORBID_SKIPS") and not _not_requested(item):
        report.outcome = "failed"
        report.longrepr = f"skipped although MOOT_FORBID_SKIPS is set: {report.longrepr[2]}"
    return report
