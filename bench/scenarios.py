"""Large packs folders."""

import shutil
from pathlib import Path

from bench.servers import PACKS


def many_scenarios(folder: Path, count: int) -> Path:
    """The built-in packs, and copies of the fraud scenario with two templates each. No two files are the same."""
    packs = shutil.copytree(PACKS, folder / "packs")
    original = packs / "fraud/scenarios/high-value-new-device/1.0.0"
    names = ("scenario.yaml", "templates/default.yaml", "templates/strict-risk.yaml")
    texts = {name: (original / name).read_text() for name in names}
    for number in range(count):
        copy = packs / f"fraud/scenarios/copy-{number}/1.0.0"
        (copy / "templates").mkdir(parents=True)
        for name, text in texts.items():
            renamed = text.replace("high-value-new-device", f"copy-{number}").replace("customerId", f"customer{number}")
            (copy / name).write_text(renamed)
    return packs
