"""One version of a scenario as it is published: joined to its agents and policies, or else its last good copy."""

from collections import ChainMap
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from moot_catalog.agents import BundledAgent
from moot_catalog.drafts import Draft, VariantDraft
from moot_catalog.governance import check_fit, check_hints, check_judges_suffice
from moot_catalog.modes import ANY_MODE, DECISION, QUORUM
from moot_catalog.nodes import Report, problem, quoted
from moot_catalog.policies import RESERVED, hints_for
from moot_catalog.shelves import Shelf
from moot_shared.contracts.policy import DEFAULT_POLICY, Policy, is_reserved
from moot_shared.contracts.snapshot import NO_TEMPLATE, Problem, Scenario, ScenarioRef, Variant
from moot_shared.errors import Code, ErrorBody, MootError, did_you_mean

_PROBLEMS_IN_A_REFUSAL = 20


class Runnable(NamedTuple):
    """A variant with the very agents and policy that it was checked against."""

    variant: Variant
    agents: list[BundledAgent]
    policy: Policy | None

    def as_last_good(self, refusal: ErrorBody) -> "Runnable":
        return self._replace(variant=replace(self.variant, stale=refusal.message))


class Version(NamedTuple):
    ref: ScenarioRef
    published: Scenario | ErrorBody
    runnables: dict[str, Runnable]
    problems: tuple[Problem, ...]
    draft: Draft


class Lookup(NamedTuple):
    agents: Mapping[str, BundledAgent | Problem]
    policies: Mapping[str, Policy | Problem]

    @classmethod
    def through(cls, shelves: Sequence[Shelf]) -> "Lookup":
        agents = ChainMap(*(shelf.agents for shelf in shelves))
        policies = ChainMap(*(shelf.policies for shelf in shelves))
        return cls(dict(agents), {**RESERVED, **policies})


def refusal_for(errors: Sequence[Problem], code: Code = Code.INVALID_PACK_DATA) -> ErrorBody:
    more = f" (and {len(errors) - 1} more)" if len(errors) > 1 else ""
    listed = msgspec.to_builtins(errors[:_PROBLEMS_IN_A_REFUSAL])
    return MootError(code, f"{errors[0]}{more}", {"problems": list(listed)}).body


def link(ref: ScenarioRef, draft: Draft, lookup: Lookup, previous: Version | None) -> Version:
    report = Report(draft.fixtures)
    base = _link_variant(draft.base, lookup, report)
    # Where two templates claim a slug, the one that keeps it comes last.
    linked = {NO_TEMPLATE: base} | {each.slug: _link_variant(each, lookup, report) for each in draft.templates}
    last_good = previous.runnables if previous else {}
    runnables: dict[str, Runnable] = {}
    refusals: dict[str, ErrorBody] = {}
    scenario = draft.scenario
    if isinstance(base, ErrorBody):
        if previous is None or isinstance(previous.published, ErrorBody):
            return Version(ref, base, {}, tuple(report), draft)
        scenario = previous.published
        linked = dict.fromkeys([*last_good, *linked], base)
    assert scenario is not None  # a draft has a scenario whenever it has a base variant
    for slug, outcome in linked.items():
        if isinstance(outcome, Runnable):
            runnables[slug] = outcome
        elif outcome and slug in last_good:
            runnables[slug] = last_good[slug].as_last_good(outcome)
        elif outcome:
            refusals[slug] = outcome
    variants = {slug: runnable.variant for slug, runnable in runnables.items()}
    return Version(ref, replace(scenario, variants=variants, refusals=refusals), runnables, tuple(report), draft)


def _link_variant(draft: VariantDraft, lookup: Lookup, report: Report) -> Runnable | ErrorBody | None:
    """None for a sound template of a broken scenario."""
    faults = dict.fromkeys(draft.report.errors, Code.INVALID_PACK_DATA)
    agents = _find_agents(draft, lookup, faults)
    policy = _find_policy(draft, lookup, faults)
    report.extend([*draft.report, *faults])
    _check_senders(draft, agents, report)
    if draft.mode == DECISION and agents and not faults and not any(each.agent.judges for each in agents):
        report.warn(draft.agent_refs[0], "every participant is a coordinator, so nobody judges the case; add an agent")
    if policy:
        check_fit(policy, draft.mode, draft.cast.seats, draft.policy, report)
        if draft.mode == QUORUM and draft.variant and not faults:
            judging = {each.agent.ref for each in agents if each.agent.judges}
            judges = sum(participant.agent_ref in judging for participant in draft.variant.launch.participants)
            check_judges_suffice(policy, judges, len(draft.cast.seats), draft.policy, report)
        check_hints(policy, draft.hints, report)
    if faults:
        return refusal_for(list(faults), next(iter(faults.values())))
    if draft.variant is None or policy is None:
        return None
    launch = draft.variant.launch
    own_policy = None if is_reserved(policy.policy_id) else policy
    variant = replace(
        draft.variant,
        launch=launch if launch.policy_hints is not None else replace(launch, policy_hints=hints_for(policy)),
        agents={each.agent.ref: each.key for each in agents},
        policy=own_policy.content_id if own_policy else None,
    )
    return Runnable(variant, agents, own_policy)


def _check_senders(draft: VariantDraft, agents: list[BundledAgent], report: Report) -> None:
    for at, ref in draft.cast.later_kickoffs:
        if any(each.agent.ref == ref and each.agent.command for each in agents):
            cause = f"{quoted(ref)} is a `command` agent, and such an agent is given only the initiator's first"
            report.warn(at, f"this kickoff is never sent: {cause}; have the agent send it, or change `from`")


def _find_agents(draft: VariantDraft, lookup: Lookup, faults: dict[Problem, Code]) -> list[BundledAgent]:
    agents = []
    for at in draft.agent_refs:
        found = lookup.agents.get(at.string)
        if isinstance(found, Problem):
            faults[found] = Code.INVALID_PACK_DATA
        elif found is None:
            advice = did_you_mean(at.string, lookup.agents) or "; add it to the agents/ folder of the pack or _shared"
            faults[problem("error", at, f"agent not found: {quoted(at.string)}{advice}")] = Code.AGENT_NOT_FOUND
        else:
            agents.append(found)
    return agents


def _find_policy(draft: VariantDraft, lookup: Lookup, faults: dict[Problem, Code]) -> Policy | None:
    name = draft.policy.string or DEFAULT_POLICY
    found = lookup.policies.get(name)
    if isinstance(found, Problem):
        faults[found] = Code.INVALID_PACK_DATA
    elif found is None:
        advice = did_you_mean(name, lookup.policies) or "; add it to the policies/ folder of the pack or _shared"
        faults[problem("error", draft.policy, f"policy not found: {quoted(name)}{advice}")] = Code.POLICY_NOT_FOUND
    elif draft.mode and found.mode not in (ANY_MODE, draft.mode):
        message = f"the policy {quoted(name)} is for the mode {quoted(found.mode)}, not {quoted(draft.mode)}"
        faults[problem("error", draft.policy, message)] = Code.INVALID_PACK_DATA
    else:
        return found
    return None
