"""The playground's own packs, policies and recorded answers."""

import shutil
import subprocess
import sys

import pytest

from tests.support.stack import RUNTIMES, stack

FRAUD = "fraud/high-value-new-device@1.0.0"
KEY = "console-key"


def checkout(reference, folder, newer=False):
    """With the stock manifests, whose workers are not there."""
    playground = reference / "playground"
    layers = {"packs": "packs", "policies": "policies", "manifests": "agents/manifests"}
    for source, target in (layers | ({"newer": "."} if newer else {})).items():
        shutil.copytree(playground / source, folder / target, dirs_exist_ok=True, copy_function=shutil.copyfile)
        for path in (folder, *folder.rglob("*/")):
            path.chmod(0o700)
    return folder


def test_every_recorded_exchange_is_matched(reference, tmp_path):
    with stack(checkout(reference, tmp_path)) as api:
        replay = [sys.executable, reference / "replay", api.server.url, reference / "playground/exchanges.jsonl"]
        done = subprocess.run(replay, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "51 of 51" in done.stdout


@pytest.mark.parametrize("runtime", RUNTIMES)
@pytest.mark.parametrize("newer", [False, True], ids=["recorded", "newer"])
def test_every_template_of_every_scenario_commits_on_its_defaults(reference, tmp_path, runtime, newer):
    with stack(checkout(reference, tmp_path, newer), runtime, RISK_DECIDER_SUSPEND_HOLD_MS="50") as api:
        assert [each for each in api.http.get("/registry/problems").json() if each["severity"] == "error"] == []
        scenarios = api.http.get("/scenarios").json()
        assert len(scenarios) == 4
        runs = [
            api.submit(f"{each['packSlug']}/{each['scenario']}@{each['versions'][0]}", template)
            for each in scenarios
            for template in (None, *each["templates"])
        ]
        assert ("showcase" in {run.get("templateId") for run in runs}) == newer
        for run in map(api.wait, runs):
            assert run["status"] == "completed", run
            assert run["outcome"]["action"] in ("approve", "decline"), run
            sent = [event.get("messageType") for event in api.events(run)]
            assert sent.count("Commitment") == 1
            assert "Objection" not in sent


def test_the_console_finds_every_field_that_it_needs(reference, tmp_path):
    def texts(entry, *names):
        assert all(isinstance(entry[name], str) and entry[name] for name in names), entry

    with stack(checkout(reference, tmp_path, newer=True), AUTH_API_KEYS=KEY) as api:
        api.http.headers.update({"content-type": "application/json", "x-macp-client-ip": "203.0.113.7"})

        def get(path, **params):
            return api.http.get(path, params=params).raise_for_status().json()

        refs = set()
        for pack in get("/packs"):
            texts(pack, "slug", "name")
            for scenario in get(f"/packs/{pack['slug']}/scenarios"):
                texts(scenario, "scenario", "name")
                version, template = scenario["versions"][0], scenario["templates"][0]
                assert template == "default"
                refs.add(ref := f"{pack['slug']}/{scenario['scenario']}@{version}")
                path = f"/packs/{pack['slug']}/scenarios/{scenario['scenario']}/versions/{version}/launch-schema"
                for schema in (get(path), get(path, template=template)):
                    assert schema["formSchema"]["properties"]
                    assert len(schema["participants"]) == len(schema["agents"]) > 0
                    texts(schema["runtime"], "kind")
                    texts(schema["launchSummary"], "modeName")
                    for agent in schema["agents"]:
                        texts(agent, "agentRef", "name", "role", "framework", "entrypoint")

                launch = api.post("/launch/compile", ref, template, schema["defaults"], mode="live").json()
                descriptor = launch["runDescriptor"]
                assert descriptor.keys() == {"mode", "runtime", "session", "execution"}
                assert descriptor["session"]["participants"] == [{"id": each["id"]} for each in schema["participants"]]
                for binding in launch["participantBindings"]:
                    texts(binding, "participantId", "role", "agentRef")
                texts(launch["scenarioMeta"], "initiatorParticipantId")

        agents = get("/agents")
        assert {ref for agent in agents for ref in agent["scenarios"]} == refs
        for agent in agents:
            texts(agent, "agentRef", "name", "role", "framework", "transportIdentity")
            assert get(f"/agents/{agent['agentRef']}") == agent
        assert api.http.get("/agents/nobody").status_code == 404

        showcase = api.post("/examples/run", FRAUD, "showcase", mode="live", bootstrapAgents=True)
        assert showcase.status_code == 201, showcase.text
        answer = showcase.json()
        assert answer["sessionId"] == answer["compiled"]["sessionId"]
        assert answer["compiled"]["scenarioMeta"]["agentExecution"] == "deterministic"
        assert [(each["status"], each["participantMetadata"]["agentExecution"]) for each in answer["hostedAgents"]] == [
            ("bootstrapped", "deterministic")
        ] * 4
        assert KEY not in showcase.text
        assert api.wait(answer)["outcome"]["action"] in ("approve", "decline")
