"""What a user may call things, and how a name is written into YAML."""

import json
import re
from typing import NamedTuple

import yaml
from semver import Version

from moot_catalog.nodes import quoted
from moot_shared.errors import Code, MootError

LONGEST_NAME = 64
_SLUG = re.compile(r"[a-z0-9][a-z0-9-]*")
_PLAIN = re.compile(r"(?:[A-Za-z]|\d+\.\d+\.\d|\.\./)(?:[\w./@+ -]*[\w.])?", re.ASCII)
_NOUNS = {
    "pack": "PACK",
    "scenario": "PACK/SCENARIO",
    "agent": "PACK/SCENARIO --agent NAME",
    "policy": "PACK/SCENARIO --policy NAME",
}


class Address(NamedTuple):
    pack: str
    scenario: str | None
    version: str | None


def refusal(message: str) -> MootError:
    return MootError(Code.BAD_REQUEST, message)


def read_address(parts: tuple[str, ...], version: str | None) -> Address:
    """Takes PACK, PACK/SCENARIO[@VERSION], or the playground's PACK SCENARIO."""
    if parts[0] in _NOUNS:
        advice = f"for a pack named '{parts[0]}', write {parts[0]}/SCENARIO"
        raise refusal(f"write `moot new {_NOUNS[parts[0]]}`, without the word '{parts[0]}'; {advice}")
    path, at, suffix = "/".join(parts).partition("@")
    pack, slash, scenario = path.partition("/")
    if at and version not in (None, suffix):
        raise refusal(f"the version is given twice, as {quoted(suffix)} and with --version; drop one")
    version = suffix if at else version
    if version is not None:
        if not slash:
            raise refusal("a version belongs to a scenario: write PACK/SCENARIO@VERSION")
        if not (len(version) <= LONGEST_NAME and re.fullmatch(r"[!-~]+", version) and Version.is_valid(version)):
            raise refusal(f"{quoted(version)} is no SemVer version; write three numbers, such as 1.0.0")
    return Address(slug("a pack", pack), slug("a scenario", scenario) if slash else None, version)


def slug(noun: str, name: str) -> str:
    if _SLUG.fullmatch(name) and len(name) <= LONGEST_NAME:
        return name
    tidy = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:LONGEST_NAME]
    rule = f"use up to {LONGEST_NAME} lower-case letters, digits and hyphens, with no hyphen first"
    raise refusal(f"{quoted(name)} cannot name {noun}: {rule}" + (f", such as '{tidy}'" if tidy else ""))


def title(name: str) -> str:
    return name.replace("-", " ").strip().capitalize()


def scalar(text: str) -> str:
    """Quoted unless YAML 1.1 and 1.2 both read it as this text, which `no` and `2024` are not."""
    return text if _PLAIN.fullmatch(text) and yaml.safe_load(text) == text else json.dumps(text, ensure_ascii=False)
