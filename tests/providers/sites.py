"""Each provider with what surrounds it, behind one face for the contract's tests."""

import asyncio
import uuid

import msgspec
import psutil

from moot_hosting.providers.contract import Placement
from moot_hosting.providers.jobs import JobProvider
from moot_hosting.providers.jobs_objects import RUN_LABEL
from moot_hosting.providers.process import ProcessProvider
from moot_hosting.settings import HostingSettings
from moot_shared.contracts.agent import Agent
from moot_shared.contracts.bootstrap import Bootstrap, KitSettings, Metadata
from moot_shared.contracts.policy import Policy
from moot_shared.contracts.scenario import Actions
from tests.cluster.namespace import image
from tests.support.waiting import until

TOKEN = "the-agents-own-token"


async def eventually(condition, timeout=60):
    return await asyncio.to_thread(until, condition, timeout)


class Started:
    def __init__(self, placement):
        self.placement = placement
        self.output = bytearray()
        self.handle = None

    async def printed(self, text):
        await eventually(lambda: text in self.output)


class Site:
    def __init__(self, channel_url):
        self._channel_url = channel_url
        self.providers = []

    def start(self, provider, code, seconds=600):
        """An agent that is this Python program."""
        started = Started(Placement(str(uuid.uuid4()), 0, "custom", seconds))
        agent = Agent("a", "a", "a", "custom", "none", command=["python", "-u", "-c", code, started.placement.run_id])
        policy = Policy("policy.default", "*", 3, {})
        kit = KitSettings(self._channel_url, "", agent, {}, "a", [], [], policy, Actions(), "deterministic")
        metadata = Metadata(started.placement.run_id, "", "", "a", "custom", "a", {})
        bootstrap = Bootstrap("a", "", "", "", TOKEN, False, True, ["a"], "", "", "", metadata, kit)
        started.handle = provider.start(started.placement, msgspec.json.encode(bootstrap), started.output.extend)
        return started

    def adopt(self, provider, placement):
        adopted = Started(placement)
        adopted.handle = provider.adopt(placement, adopted.output.extend)
        return adopted


class ProcessSite(Site):
    def __init__(self, channel_url, folder):
        super().__init__(channel_url)
        self._folder = folder

    def provider(self):
        self.providers.append(ProcessProvider(self._folder, fork=True, inherited=()))
        return self.providers[-1]

    def remains(self, placement):
        commands = (process.info["cmdline"] or [] for process in psutil.process_iter(["cmdline"]))
        return [*self._folder.rglob("bootstrap.json"), *(each for each in commands if placement.run_id in each)]


class JobSite(Site):
    def __init__(self, namespace, api_url):
        super().__init__(f"http://channel.{namespace.name}.svc:3000")
        self.namespace = namespace
        self._settings = {
            "moot_jobs_api_url": api_url,
            "moot_jobs_namespace": namespace.name,
            "moot_jobs_image": image("catalog"),
        }

    def provider(self, **settings):
        self.providers.append(JobProvider(HostingSettings(**self._settings | settings)))
        return self.providers[-1]

    def remains(self, placement, kinds="jobs,pods,secrets"):
        return self.namespace.get(kinds, f"{RUN_LABEL}={placement.run_id}")
