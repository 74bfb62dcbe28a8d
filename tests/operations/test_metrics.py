import httpx
from prometheus_client.parser import text_string_to_metric_families

from tests.cli.shell import PACKS
from tests.model import panel
from tests.support.stack import stack
from tests.support.waiting import until

REF = "desk/review@1.0.0"


def scrape(api):
    families = text_string_to_metric_families(api.http.get("/metrics").raise_for_status().text)
    return {
        " ".join([sample.name, *filter(None, sample.labels.values())]): sample.value
        for family in families
        for sample in family.samples
    }


def test_the_queue_the_slots_and_how_runs_end(tmp_path):
    with stack(tmp_path, PACKS_DIR=str(PACKS), MOOT_RUN_SLOTS="1") as api:
        assert scrape(api)["moot_runs_total AGENT_FAILED failed"] == 0
        hanging = api.submit(REF, inputs={"behaviour": "hang"})
        waiting = [api.submit(REF), api.submit(REF, inputs={"behaviour": "crash"})]
        until(lambda: api.get(hanging)["status"] == "running")
        now = scrape(api)
        assert (now["moot_queue_depth"], now["moot_live_runs"], now["moot_run_slots"]) == (2, 1, 1)
        api.cancel(hanging)
        ended = [api.wait(run) for run in (hanging, *waiting)]
        until(lambda: scrape(api)["moot_live_runs"] == 0)
        api.http.get("/made/up/path")
        now = scrape(api)
    assert now["moot_queue_depth"] == 0
    assert {name: value for name, value in now.items() if name.startswith("moot_runs_total") and value} == {
        "moot_runs_total completed": 1,
        "moot_runs_total AGENT_FAILED failed": 1,
        "moot_runs_total RUN_CANCELLED cancelled": 1,
    }
    assert now["moot_run_duration_seconds_sum completed"] == ended[1]["durationMs"] / 1000
    assert [name for name in now if "made" in name or hanging["runId"] in name] == []


def test_tokens_and_back_offs(tmp_path):
    with panel.mock_endpoint() as model:
        model.answers(panel.fails(429, retry_after="0.01"), panel.says(panel.NO))
        with stack(tmp_path, PACKS_DIR=panel.PACKS, MOOT_MODEL_URL=model.url, MOOT_MODEL="m") as api:
            api.outcome(panel.REVIEW)
            now = scrape(api)
    calls = len(model.asked) - 1
    assert now["moot_model_calls_total answered"] == calls > 0
    assert (now["moot_model_tokens_total input"], now["moot_model_tokens_total output"]) == (7 * calls, 3 * calls)
    assert (now["moot_agent_backoffs_total model"], now["moot_agent_backoffs_total runtime"]) == (1, 0)


def test_without_redis_the_depth_is_unknown_and_the_rest_is_served(tmp_path, redis_server):
    with stack(tmp_path, PACKS_DIR=str(PACKS), REDIS_URL=redis_server.url) as api:
        assert scrape(api).items() >= {"moot_store_up": 1, "moot_queue_depth": 0}.items()
        redis_server.kill()
        now = scrape(api)
        redis_server.start()
    assert (now["moot_store_up"], now["moot_run_slots"]) == (0, 8)
    assert "moot_queue_depth" not in now


def test_the_key_as_a_bearer_token_opens_the_metrics_alone(tmp_path):
    with stack(tmp_path, PACKS_DIR=str(PACKS), AUTH_API_KEYS="scrape-key") as api:

        def status(path, authorization):
            return httpx.get(
                api.server.url + path, headers={"authorization": authorization}, trust_env=False
            ).status_code

        assert status("/metrics", "Bearer scrape-key") == 200
        assert status("/metrics", "Bearer other") == 401
        assert status("/metrics", "Basic scrape-key") == 401
        assert status("/runs", "Bearer scrape-key") == 401
