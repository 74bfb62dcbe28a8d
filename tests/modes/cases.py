"""Sessions of scripted agents: at random, played out in memory, or written as a pack."""

import json
import shutil
from pathlib import Path
from typing import NamedTuple

from moot_agent.modes import handoff, multi_round, proposal, quorum, task
from moot_agent.modes.cast import Cast
from moot_agent.session import AMBIENT, Accepted
from moot_shared.contracts.bootstrap import Peer

PROCEDURES = {
    "proposal": proposal.Bargaining,
    "task": task.Delegation,
    "handoff": handoff.Escalation,
    "quorum": quorum.Approval,
    "multi_round": multi_round.Rounds,
}
CHAIR = "chair"  # the stock coordinator; every other participant has a script
API_VERSION = "scenarios.macp.dev/v1"


class Case(NamedTuple):
    mode: str
    scripts: dict
    rules: dict = {}
    kickoffs: tuple = ()  # each a sender, a message type and a payload
    initiator: str = CHAIR
    has_chair: bool = True

    @property
    def everyone(self):
        return [*self.scripts, *[CHAIR] * self.has_chair]


def says(field, *words, **more):
    return [{"say": {field: word, "terms": {"n": n}}, **more} for n, word in enumerate(words)]


def random_case(mode, rng):
    names = ["ann", "bob", "cy"][: rng.randint(1, 3)]
    has_chair = len(names) == 1 or rng.random() < 0.7
    everyone = [*names, *[CHAIR] * has_chair]
    initiator, kickoffs, coin = rng.choice(everyone), (), lambda: rng.random() < 0.5
    other = rng.choice([name for name in everyone if name != initiator])
    match mode:
        case "proposal":
            field, words = "move", ["ACCEPT"] * 4 + ["COUNTER"] * 4 + ["REJECT"] * 2 + ["WALK_AWAY"]
            rules = {
                "acceptance": {"criterion": rng.choice(["all_parties", "counterparty", "initiator"])},
                "counter_proposal": {"max_rounds": rng.randint(0, 3)},
                "rejection": {"terminal_on_any_reject": coin()},
            }
        case "task":
            field, words = "status", ["COMPLETE", "FAIL", "DECLINE", "DECLINE"]
            rules = {"assignment": {"allow_reassignment_on_reject": coin()}}
            kickoffs = ((initiator, "TaskRequest", {"task_id": "t", "requested_assignee": other}),) * coin()
        case "handoff":
            field, words, rules = "choice", ["ACCEPT", "DECLINE", "DECLINE"], {}
            kickoffs = (
                (initiator, "HandoffOffer", {"handoff_id": "h", "target_participant": other}),
                (initiator, "HandoffContext", {"handoff_id": "h", "context": "notes"}),
            )[: rng.randint(0, 2)]
        case "quorum":
            field, words = "choice", ["APPROVE"] * 3 + ["REJECT", "ABSTAIN"]
            count = {"type": "n_of_m", "value": rng.randint(1, len(everyone))}
            share = {"type": "percentage", "value": rng.choice([34, 50, 67, 100])}
            rules = rng.choice([{}, {"threshold": count}, {"threshold": share}])
        case _:
            field, words, rules = "value", [5, 5.0, 8], {"_convergence": {"max_rounds": rng.randint(1, 4)}}
            kickoffs = ((rng.choice(everyone), "Contribute", {"value": "8"}),) * coin()
    if coin():
        rules["commitment"] = {"authority": "designated_role", "designated_roles": [rng.choice(everyone)]}
    scripts = {name: says(field, *rng.choices(words, k=3), works=coin()) for name in names}
    return Case(mode, scripts, rules, kickoffs, initiator, has_chair)


def play_out(case, rng):
    """Each agent hears the log at its own pace, which `rng` sets. Returns the conclusion and all that was said."""
    cast = Cast([Peer(name, "", name != CHAIR, True) for name in case.everyone], case.initiator, case.rules)
    views = {name: PROCEDURES[case.mode](cast) for name in case.everyone}
    lead = views[case.initiator]
    log = [Accepted(*kickoff) for kickoff in case.kickoffs]
    if not log and (opening := lead.opening("a case", {})):
        log.append(Accepted(case.initiator, lead.OPENS_WITH, opening))
        for view in views.values():
            view.opened_by_default = True
    for view in views.values():
        for kickoff in log:
            view.record(kickoff, kickoff=True)
    heard, asked = dict.fromkeys(views, len(log)), {name: [] for name in views}

    def hear(name, up_to):
        for accepted in log[heard[name] : up_to]:
            views[name].record(accepted)
        heard[name] = up_to

    def say(name, messages):
        log.extend(Accepted(name, *message) for message in messages if message.message_type not in AMBIENT)
        hear(name, len(log) if messages else heard[name])

    for _ in range(20_000):
        view = views[name := rng.choice(case.everyone)]
        if name != CHAIR and (table := view.question(name)):
            script = case.scripts[name]
            step = script[min(len(asked[name]), len(script) - 1)]
            asked[name].append(table)
            say(name, view.update(name, 0.5, "halfway") if step.get("works") else [])
            say(name, view.answer(name, table.ANSWER.read(step["say"])))
        elif duty := view.duty(name):
            say(name, [duty])
        elif name == view.committer and (conclusion := view.conclusion()):
            return conclusion, asked, log
        else:
            hear(name, min(len(log), heard[name] + 1))
    raise AssertionError(f"the session never ends: {log[:40]}")


def write_pack(packs, cases):
    """The scenario of the case `name` is cases/NAME@1.0.0."""

    def write(path, **document):
        (file := packs / "cases" / path).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(document))

    write("pack.yaml", apiVersion=API_VERSION, kind="ScenarioPack", metadata={"slug": "cases", "name": "Cases"})
    write(
        "agents/scripted/agent.yaml",
        apiVersion=API_VERSION,
        kind="Agent",
        metadata={"ref": "scripted", "name": "Scripted", "role": "judge"},
        spec={"framework": "custom", "entrypoint": "scripted_agent:answer"},
    )
    shutil.copy(Path(__file__).with_name("scripted_agent.py"), packs / "cases/agents/scripted")
    for name, case in cases.items():
        mode = "ext.multi_round.v1" if case.mode == "multi_round" else f"macp.mode.{case.mode}.v1"
        write(f"policies/{name}.yaml", policy_id=f"policy.{name}", mode=mode, schema_version=3, rules=case.rules)
        launch = {
            "modeName": mode,
            "modeVersion": "1.0.0",
            "configurationVersion": "config.default",
            "policyVersion": f"policy.{name}",
            "ttlMs": 30_000,
            "maxSuspendMs": 30_000,
            "initiatorParticipantId": case.initiator,
            "participants": [
                {"id": each, "role": "any", "agentRef": "coordinator" if each == CHAIR else "scripted"}
                for each in case.everyone
            ],
            "kickoffTemplate": [
                {"from": sender, "kind": "request", "messageType": kind, "payload": payload}
                for sender, kind, payload in case.kickoffs
            ],
        }
        write(
            f"scenarios/{name}/1.0.0/scenario.yaml",
            apiVersion=API_VERSION,
            kind="ScenarioVersion",
            metadata={"pack": "cases", "scenario": name, "version": "1.0.0", "name": name},
            spec={"inputs": {"schema": {"type": "object"}}, "launch": launch},
        )
