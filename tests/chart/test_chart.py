"""The chart as Helm renders it, with no cluster."""

import base64
import json
import re
from importlib.metadata import version

import msgspec
import pytest
import yaml
from cryptography import x509

from moot_catalog.settings import CatalogSettings
from moot_compiler.settings import CompilerSettings
from moot_hosting.settings import HostingSettings
from tests.cluster.namespace import CHART, Refused, render, tool
from tests.support.parts import REPOSITORY

SETTINGS = {"catalog": CatalogSettings, "compiler": CompilerSettings, "hosting": HostingSettings}
FULL = {
    "hosting": {"provider": "jobs", "autoscaling": {"queuedRunsPerReplica": 8}},
    "jobs": {"namespace": "agents", "pod": {"nodeSelector": {"pool": "agents"}}},
    "images": {"registry": "registry.example.com/team/", "pullSecrets": ["pull"]},
    "signingKeys": {"active": "b", "published": ["a", "b", "c"]},
    "packs": {"files": {"a/pack.yaml": "name: ünï\n  \n", "a/b/c.py": "\tx"}},
    "ingress": {"enabled": True, "host": "moot.example.com"},
}
EXTERNAL = {
    "existingSecret": "mine",
    "redis": {"external": {"secret": "redis"}},
    "runtime": {"external": {"address": "macp.example.com:443"}},
    "packs": {"volume": {"persistentVolumeClaim": {"claimName": "packs"}}},
}
each_variant = pytest.mark.parametrize("values", [{}, FULL, EXTERNAL], ids=["default", "full", "external"])


def objects(values):
    rendered = filter(None, yaml.safe_load_all(render(values, "--namespace=ns")))
    return {(each["kind"], each["metadata"]["name"].removeprefix("moot-")): each for each in rendered}


def pods(found):
    return {name: each["spec"]["template"]["spec"] for (_, name), each in found.items() if is_workload(each)}


def is_workload(each):
    return each["kind"] in ("Deployment", "StatefulSet")


def variables(pod):
    return {each["name"]: each.get("value", "from-a-secret") for each in pod["containers"][0]["env"]}


@each_variant
def test_it_passes_lint(values, tmp_path):
    (tmp_path / "values.json").write_text(json.dumps(values))
    assert "0 chart(s) failed" in tool("helm", "lint", "--strict", str(CHART), f"--values={tmp_path}/values.json")


def test_its_images_are_this_versions():
    assert yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"] == version("macp-moot")
    hosting = pods(objects(FULL))["hosting"]
    assert hosting["containers"][0]["image"] == f"registry.example.com/team/moot-hosting:{version('macp-moot')}"


def test_each_service_has_its_own_scaling_and_budget():
    found = objects({"compiler": {"replicas": 12}})
    for service in SETTINGS:
        labels = found["Deployment", service]["spec"]["selector"]["matchLabels"]
        assert found["Service", service]["spec"]["selector"] == labels
        assert found["PodDisruptionBudget", service]["spec"]["selector"]["matchLabels"] == labels
        assert "replicas" not in found["Deployment", service]["spec"]  # or each upgrade would undo the autoscaler
        scaler = found["HorizontalPodAutoscaler", service]["spec"]
        assert scaler["scaleTargetRef"]["name"] == f"moot-{service}"
        assert (scaler["minReplicas"], scaler["maxReplicas"]) == ((12, 12) if service == "compiler" else (2, 10))


@each_variant
def test_each_service_accepts_and_knows_every_setting_that_it_is_given(values):
    for service, pod in pods(objects(values)).items():
        if kind := SETTINGS.get(service):
            kind.from_env(variables(pod))
            known = {field.name.upper() for field in msgspec.structs.fields(kind)}
            assert set(variables(pod)) - known <= {"REDIS_PASSWORD"}


def test_settings_keep_their_form_whatever_their_yaml_type():
    env = {"MOOT_QUEUE_LIMIT": 5_000_000, "MOOT_WARM": False, "MOOT_MODEL_OPTIONS": {"temperature": 0}}
    found = pods(objects({"env": {"LOG_LEVEL": "warn", "MOOT_WARM": True}, "hosting": {"env": env}}))
    settings = HostingSettings.from_env(variables(found["hosting"]))
    assert (settings.moot_queue_limit, settings.moot_warm, settings.log_level) == (5_000_000, False, "warn")
    assert settings.moot_model_options == {"temperature": 0}
    assert variables(found["runtime"])["MACP_MESSAGE_LIMIT_PER_MINUTE"] == "1000000"
    assert variables(found["runtime"])["MACP_COMPACT_TERMINAL_LOGS"] == "0"


@each_variant
def test_every_pod_is_confined_probed_and_bounded(values):
    for name, pod in pods(objects(values)).items():
        [container] = pod["containers"]
        assert pod["securityContext"]["runAsNonRoot"]
        assert pod["automountServiceAccountToken"] == (values is FULL and name == "hosting")
        assert container["securityContext"]["readOnlyRootFilesystem"]
        assert container["securityContext"]["capabilities"] == {"drop": ["ALL"]}
        assert {"readinessProbe", "livenessProbe"} <= container.keys()
        assert container["resources"]["limits"]["memory"]


def test_no_two_installs_share_a_secret_and_none_stands_outside_the_secret():
    one, other = objects({}), objects({})
    secret = one.pop(("Secret", "moot"))["data"]
    assert set(secret.values()).isdisjoint(other.pop(("Secret", "moot"))["data"].values())
    assert one == other


def test_the_runtimes_certificate_is_for_the_address_that_hosting_calls():
    found = objects({})
    secret = {name: base64.b64decode(value) for name, value in found["Secret", "moot"]["data"].items()}
    certificate = x509.load_pem_x509_certificate(secret["tls.crt"])
    certificate.verify_directly_issued_by(x509.load_pem_x509_certificate(secret["ca.crt"]))
    [name] = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    assert variables(pods(found)["hosting"])["MACP_RUNTIME_ADDRESS"] == f"{name.value}:50051"


def test_each_pod_mounts_only_its_own_keys():
    def keys(pod):
        return {item["key"] for volume in pod.get("volumes", []) for item in volume.get("secret", {}).get("items", [])}

    assert {name: keys(pod) for name, pod in pods(objects(FULL)).items() if keys(pod)} == {
        "hosting": {"signing-a.pem", "signing-b.pem", "signing-c.pem", "ca.crt"},
        "runtime": {"tls.crt", "tls.key", "receipt.pem"},
    }


def test_external_parts_replace_the_bundled_ones():
    found = objects(EXTERNAL)
    assert not [key for key in found if key[0] == "Secret" or key[1] in ("redis", "runtime")]
    settings = HostingSettings.from_env(variables(pods(found)["hosting"]))
    assert (settings.macp_runtime_address, settings.macp_runtime_tls) == ("macp.example.com:443", True)
    assert {"name": "packs", **EXTERNAL["packs"]["volume"]} in pods(found)["catalog"]["volumes"]


def test_pack_files_keep_their_paths_and_text():
    found = objects(FULL)
    items = pods(found)["catalog"]["volumes"][0]["configMap"]["items"]
    assert {item["path"]: found["ConfigMap", "packs"]["data"][item["key"]] for item in items} == FULL["packs"]["files"]


def test_the_ingress_splits_paths_as_the_manual_says_and_keeps_the_channel_from_hosting():
    ingress = objects(FULL)["Ingress", "ingress"]
    routes = {each["path"]: each["backend"]["service"]["name"] for each in ingress["spec"]["rules"][0]["http"]["paths"]}
    rows = re.findall(r"^\| (`/.*`) \| (catalog|compiler) \|$", (REPOSITORY / "docs/cli.md").read_text(), re.MULTILINE)
    manual = {path: f"moot-{service}" for paths, service in rows for path in re.findall("`(.*?)`", paths)}
    assert routes == manual | {"/": "moot-hosting", "/channel": "moot-catalog"}
    assert ingress["metadata"]["annotations"]["nginx.ingress.kubernetes.io/proxy-buffering"] == "off"


def test_hosting_has_rights_only_for_jobs_and_can_read_no_secret():
    assert ("Role", "hosting") not in objects({})
    role = objects(FULL)["Role", "hosting"]
    assert role["metadata"]["namespace"] == "agents"
    assert [rule["verbs"] for rule in role["rules"] if "secrets" in rule["resources"]] == [["create"]]


def test_agents_may_reach_only_hosting_and_the_runtime():
    def parts(peers):
        return {peer["podSelector"].get("matchLabels", {}).get("app.kubernetes.io/component") for peer in peers}

    found = objects(FULL)
    policies = {name: each["spec"] for (kind, name), each in found.items() if kind == "NetworkPolicy"}
    agent = policies.pop("agent")
    labels = json.loads(variables(pods(found)["hosting"])["MOOT_JOBS_LABELS"])
    assert (agent["podSelector"]["matchLabels"], agent.get("ingress")) == (labels, None)
    assert parts(peer for rule in agent["egress"] for peer in rule.get("to", [])) == {"hosting", "runtime"}
    callers = {
        name: parts(peer for rule in spec["ingress"] for peer in rule["from"]) for name, spec in policies.items()
    }
    assert {name for name in callers if "agent" in callers[name]} == {"hosting", "runtime"}
    assert callers["redis"] == set(SETTINGS)


@pytest.mark.parametrize(
    ("values", "said"),
    [
        ({"hosting": {"provider": "job"}}, "provider"),
        ({"hosting": {"replica": 3}}, "replica"),
        ({"runtime": {"replicas": 2}}, "replicas"),
        ({"ingress": {"enabled": True}}, "needs ingress.host"),
        ({"packs": {"dir": "/packs", "files": {"a": "b"}}}, "only one of"),
    ],
)
def test_values_that_make_no_sense_are_refused(values, said):
    with pytest.raises(Refused, match=said):
        render(values)
