import pytest

from tests.cli.shell import PACKS, Shell
from tests.support.waiting import until


@pytest.fixture
def alone(tmp_path):
    """A shell with no `moot up` to use."""
    return Shell(tmp_path, PACKS_DIR=str(PACKS))


@pytest.fixture(scope="module")
def moot(tmp_path_factory):
    """A shell beside a live `moot up`, which is `moot.up`."""
    shell = Shell(tmp_path_factory.mktemp("moot"), PACKS_DIR=str(PACKS))
    with shell.server("up", MOOT_WARM="false") as shell.up:
        until(lambda: "Moot is up" in shell.up.log.read_text(), 60)
        yield shell
