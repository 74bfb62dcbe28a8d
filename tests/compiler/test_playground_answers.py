"""The playground's own packs, through the real catalog, against the answers that the playground gave."""

import json

from moot_catalog.app import create_app as create_catalog
from moot_catalog.settings import CatalogSettings
from moot_compiler.app import create_app
from moot_compiler.settings import CompilerSettings
from tests.shared.serving import serving


def as_moot_labels_it(recorded, request):
    """Moot signs with its own name, and names no template where none was applied."""
    descriptor = recorded["runDescriptor"]
    descriptor["session"]["metadata"]["source"] = "moot"
    if "templateId" not in request:
        del descriptor["session"]["metadata"]["templateId"]
    return recorded


def test_every_recorded_compilation_is_answered_alike(reference):
    lines = (reference / "playground/exchanges.jsonl").read_text().splitlines()
    exchanges = [exchange for exchange in map(json.loads, lines) if exchange["path"] == "/launch/compile"]
    assert len(exchanges) > 20
    with (
        serving(create_catalog(CatalogSettings(packs_dir=reference / "playground/packs"))) as catalog,
        serving(create_app(CompilerSettings(catalog_url=str(catalog.base_url)))) as compiler,
    ):
        for exchange in exchanges:
            request, recorded = exchange["body"], exchange["response"]
            params = {"sessionId": recorded["sessionId"]} if "sessionId" in recorded else {}
            response = compiler.post("/launch/compile", json=request, params=params)
            answer = response.json()
            assert response.status_code == exchange["status"], (request, answer)
            if response.is_error:
                assert (answer["errorCode"], answer.get("metadata")) == (
                    recorded["errorCode"],
                    recorded.get("metadata"),
                )
            else:
                del answer["scenarioMeta"]["kickoffs"], answer["scenarioMeta"]["commitments"]
                assert answer == as_moot_labels_it(recorded, request), request
