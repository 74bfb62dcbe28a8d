"""Packs that the playground accepts, though none of its own looks like them."""

import pytest

ODD = "desk/odd@0.1.0"


def proposal_in(api, run):
    return next(event["data"] for event in api.events(run) if event.get("messageType") == "Proposal")


def test_a_scenario_with_no_optional_field_compiles_with_the_playgrounds_defaults(api):
    response = api.post("/launch/compile", ODD)
    launch = response.json()
    assert response.status_code == 201
    assert "null" not in response.text
    assert launch["initiator"] == {
        "participantId": "clerk",
        "sessionStart": {
            "intent": "desk/odd",
            "participants": ["clerk", "agent://risk"],
            "ttlMs": 90000,
            "modeVersion": "1.0.0",
            "configurationVersion": "config.default",
        },
    }
    assert launch["runDescriptor"]["runtime"] == {"kind": "rust", "version": "v1"}
    assert launch["runDescriptor"]["execution"]["tags"] == ["example", "desk", "odd"]
    assert launch["display"] == {"title": "Odd", "scenarioRef": ODD}
    assert launch["participantBindings"][0] == {"participantId": "clerk", "role": "second-opinion", "agentRef": "clerk"}


def test_a_participant_sets_its_role_but_not_its_agents_identity(api):
    schema = api.http.get("/packs/desk/scenarios/odd/versions/0.1.0/launch-schema").json()
    hosted = api.post("/examples/run", ODD, submitToControlPlane=False).json()["hostedAgents"]
    for clerk in (schema["agents"][0], hosted[0]):
        assert (clerk["name"], clerk["role"], clerk["transportIdentity"]) == (
            "Clerk",
            "second-opinion",
            "agent://clerk",
        )


def test_a_trailing_slash_is_answered_without_a_redirect(api):
    for path in ("/packs", "/scenarios", "/agents", "/agents/clerk", "/packs/desk/scenarios", "/healthz"):
        assert api.http.get(f"{path}/").json() == api.http.get(path).json()
    assert api.post("/launch/compile/", ODD).status_code == 201
    assert api.post("/examples/run/", ODD, bootstrapAgents=False).status_code == 201


@pytest.mark.parametrize(
    ("template", "seen"),
    [
        (None, f"approve: Decide {ODD} on its inputs."),
        ("extended", f"approve: Decide {ODD} on its inputs."),
        ("json", "Buy: "),
        ("text", "decide: Say hello"),
        ("proto", "decide: "),
        ("bare", "decide: "),
    ],
)
def test_any_kickoff_opens_a_decision(api, template, seen):
    outcome = api.outcome(ODD, template)
    assert outcome["action"] == "approve"
    assert [vote["reason"] for vote in outcome["votes"]] == [seen]


def test_a_misspelt_message_type_fails_the_run(api):
    assert "did you mean 'Proposal'" in api.run(ODD, "misspelt")["error"]["message"]


@pytest.mark.parametrize("route", ["/launch/compile", "/examples/run"])
@pytest.mark.parametrize(("template", "field"), [("bad-execution", "agentExecution"), ("bad-extensions", "extensions")])
def test_mistakes_that_the_playground_finds_at_compile_keep_their_error(api, route, template, field):
    error = api.post(route, ODD, template).json()
    assert (error["statusCode"], error["errorCode"]) == (400, "COMPILATION_ERROR")
    assert field in error["message"]


@pytest.mark.parametrize("agent", ["fraud", "growth", "compliance"])
def test_a_built_in_agent_fails_when_given_none_of_its_fields(api, agent):
    run = api.run(ODD, agent)
    assert run["status"] == "failed"
    assert f"{agent}-agent" in run["error"]["message"]
    assert "none of the fields" in run["error"]["message"]


def test_quotes_backslashes_and_newlines_survive_in_a_nested_payload(api):
    note = 'a "quote", a \\ and\na new line'
    proposal = proposal_in(api, api.submit(ODD, "json", {"note": note}))
    assert proposal["proposal_id"] == "7"
    assert proposal["supporting_data"] == {"case": {"notes": [note, f"<{note}>"]}}
