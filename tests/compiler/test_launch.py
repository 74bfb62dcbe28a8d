import msgspec
import pytest

from moot_compiler.edition import Edition
from moot_shared.contracts.launch import CompileRequest
from moot_shared.errors import Code, MootError
from tests.compiler.snapshots import REF, snapshot


def compiled(inputs=None, template=None, **scenario):
    launch = Edition(snapshot(**scenario), "test").compile(CompileRequest(REF, template, None, inputs or {}), "sid")
    return msgspec.json.decode(msgspec.json.encode(launch))


def test_a_bare_scenario():
    versions = {"modeVersion": "1.0.0", "configurationVersion": "config.default", "ttlMs": 1000}
    assert compiled() == {
        "sessionId": "sid",
        "mode": "sandbox",
        "initiator": {
            "participantId": "credit",
            "sessionStart": {"intent": "loans/review", "participants": ["credit", "chair"], **versions},
        },
        "runDescriptor": {
            "mode": "sandbox",
            "runtime": {"kind": "rust"},
            "session": {
                "sessionId": "sid",
                "modeName": "macp.mode.decision.v1",
                "participants": [{"id": "credit"}, {"id": "chair"}],
                "metadata": {"source": "moot", "sourceRef": REF, "scenarioRef": REF, "environment": "test"},
                **versions,
            },
            "execution": {
                "tags": ["example", "loans", "review", "demo"],
                "requester": {"actorId": "moot", "actorType": "service"},
            },
        },
        "scenarioMeta": {"initiatorParticipantId": "credit", "kickoffs": [], "commitments": []},
        "display": {"title": "Review", "scenarioRef": REF},
        "participantBindings": [
            {"participantId": "credit", "role": "analyst", "agentRef": "scorer", "metadata": {"desk": 4}},
            {"participantId": "chair", "role": "coordinator", "agentRef": "scorer"},
        ],
    }


def test_an_input_replaces_its_default_whole_and_integers_are_ints():
    launch = compiled({"applicant": {"age": 4e1}}, contextTemplate={"all": "{{ inputs }}"})
    assert repr(launch["scenarioMeta"]["sessionContext"]) == "{'all': {'amount': 100, 'applicant': {'age': 40}}}"


def test_invalid_inputs_are_all_listed():
    with pytest.raises(MootError) as raised:
        compiled({"amount": 0, "applicant": None})
    assert raised.value.code is Code.VALIDATION_ERROR
    assert [error["message"] for error in raised.value.metadata["errors"]] == ["must be >= 1", "must be object"]


def test_every_templated_field_is_filled_in_and_text_fields_stay_text():
    amount = "{{ inputs.amount }}"
    launch = compiled(
        contextId=amount,
        extensions={"a": amount},
        policyHints={"threshold": amount},
        metadataTemplate={"intent": amount},
        commitments=[{"id": "c", "title": f"Lend {amount}"}],
        execution={"idempotencyKey": amount, "tags": [amount, "demo"], "requester": {"actorId": amount}},
    )
    start, meta = launch["initiator"]["sessionStart"], launch["scenarioMeta"]
    assert (start["contextId"], start["extensions"], start["intent"]) == ("100", {"a": "100"}, "100")
    assert (meta["policyHints"], meta["commitments"]) == ({"threshold": 100}, [{"id": "c", "title": "Lend 100"}])
    assert launch["runDescriptor"]["execution"] == {
        "idempotencyKey": "100",
        "tags": ["example", "loans", "review", "100", "demo"],
        "requester": {"actorId": "100", "actorType": "service"},
    }


def test_null_leaves_a_text_field_out_so_that_runs_do_not_share_the_key_null():
    absent = "{{ inputs.key ?? null }}"
    launch = compiled(extensions={"a": absent}, execution={"idempotencyKey": absent, "tags": [absent]})
    assert "idempotencyKey" not in launch["runDescriptor"]["execution"]
    assert launch["runDescriptor"]["execution"]["tags"] == ["example", "loans", "review", "demo"]
    assert launch["initiator"]["sessionStart"]["extensions"] == {}


def test_every_kickoff_is_kept_and_the_first_sender_initiates():
    proto = {"typeName": "macp.modes.decision.v1.ProposalPayload", "value": {"option": "{{ inputs.amount }}"}}
    launch = compiled(
        kickoffTemplate=[
            {"from": "chair", "kind": "proposal", "payloadEnvelope": {"encoding": "proto", "proto": proto}},
            {"from": "credit", "kind": "context", "payload": "{{ inputs.applicant }}"},
            {"messageType": "Note", "payloadEnvelope": {"encoding": "text", "text": "hello"}},
        ]
    )
    first = {"messageType": "Proposal", "payloadType": proto["typeName"], "payload": {"option": 100}}
    assert (launch["initiator"]["participantId"], launch["initiator"]["kickoff"]) == ("chair", first)
    assert launch["scenarioMeta"]["kickoffs"] == [
        first | {"from": "chair"},
        {"from": "credit", "messageType": "Signal", "payload": {"name": "Zoë", "age": 30}},
        {"from": "chair", "messageType": "Note", "payload": {"text": "hello"}},
    ]


def test_an_empty_object_counts_as_present():
    kickoff = {"payload": {}, "payloadEnvelope": {"encoding": "json", "json": {"a": 1}}}
    launch = compiled(contextTemplate={}, kickoffTemplate=[kickoff])
    assert (launch["scenarioMeta"]["sessionContext"], launch["initiator"]["kickoff"]["payload"]) == ({}, {})


@pytest.mark.parametrize("payload", ["{{ inputs.amount }}", "{{ inputs.applicant.name }}"])
def test_a_payload_must_come_out_as_an_object(payload):
    with pytest.raises(MootError, match=r"kickoffTemplate\[0\].*object") as raised:
        compiled(kickoffTemplate=[{"payload": payload}])
    assert raised.value.code is Code.COMPILATION_ERROR


@pytest.mark.parametrize(("template", "label"), [(None, None), ("", None), ("strict", "strict")])
def test_provenance_is_truthful_whatever_the_pack_writes(template, label):
    authored = {"source": "x", "scenarioRef": "x", "templateId": "x", "environment": "staging"}
    launch = compiled(template=template, metadataTemplate=authored)
    metadata = launch["runDescriptor"]["session"]["metadata"]
    assert (metadata["source"], metadata["scenarioRef"], metadata["environment"]) == ("moot", REF, "staging")
    assert metadata.get("templateId") == launch["display"].get("templateId") == label
