import math
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta
from platformdirs import user_data_path

from moot_shared.contracts.agent import Framework
from moot_shared.errors import Code, MootError
from moot_shared.settings import Settings, local_url

Positive = Annotated[int, Meta(gt=0)]
MOST_LIVE_RUNS = 100  # each holds one stream to the runtime, and a connection carries 128


class HostingSettings(Settings, frozen=True, kw_only=True):
    compiler_url: str = "http://127.0.0.1:3002"
    moot_data_dir: Path = msgspec.field(default_factory=lambda: user_data_path("moot"))

    redis_url: str | None = None
    moot_lease_ms: Annotated[int, Meta(ge=500)] = 15_000
    moot_drain_seconds: Annotated[float, Meta(ge=0)] | None = None
    moot_retention_hours: Annotated[float, Meta(gt=0)] | None = None

    moot_run_slots: Annotated[int, Meta(gt=0, le=MOST_LIVE_RUNS)] = 8
    moot_queue_limit: Positive = 1000
    moot_start_timeout_ms: Positive = 120_000
    auto_bootstrap_example_agents: bool = True

    moot_provider: Literal["fork", "exec", "jobs"] = "fork"
    moot_channel_url: str | None = None
    moot_warm: bool = True
    moot_agent_env: tuple[str, ...] = ()

    moot_jobs_api_url: str = "https://kubernetes.default.svc"
    moot_jobs_namespace: str = ""
    moot_jobs_image: str = ""
    moot_jobs_framework_images: dict[Framework, str] = {}
    moot_jobs_labels: dict[str, str] = {}
    moot_jobs_pod: dict[str, Any] = {}
    moot_jobs_container: dict[str, Any] = {}

    macp_runtime_address: str = ""
    macp_runtime_tls: bool = True
    macp_runtime_allow_insecure: bool = False
    macp_runtime_ca_file: Path | None = None
    register_policies_on_launch: bool = True

    macp_auth_issuer: str = "moot"
    macp_auth_audience: str = "macp-runtime"
    moot_signing_key_file: Path | None = None
    moot_published_key_files: tuple[str, ...] = ()
    macp_auth_service_url: str | None = None
    macp_auth_service_api_key: str | None = None
    macp_auth_service_timeout_ms: Positive = 5000
    macp_auth_token_ttl_seconds: Positive = 1  # the least that a token lasts; it always outlives its run
    macp_auth_scopes_json: dict[str, dict[str, Any]] = {}

    macp_control_plane_url: str | None = None
    macp_control_plane_api_key: str | None = None
    macp_control_plane_timeout_ms: Positive = 5000
    moot_public_url: str | None = None

    moot_model_url: str | None = None  # the switch: without it, every run is scripted
    moot_model: str | None = None
    moot_model_api_key: str | None = None
    moot_model_answers: Literal["schema", "tool", "text"] = "schema"
    moot_model_options: dict[str, Any] = {}
    moot_model_retries: Annotated[int, Meta(ge=0, le=20)] = 4
    moot_model_timeout_ms: Positive = 120_000

    def check_runtime(self) -> None:
        if not self.macp_runtime_address:
            raise MootError(
                Code.INVALID_CONFIG,
                "hosting needs a MACP runtime: set MACP_RUNTIME_ADDRESS, or use `moot up`, which brings its own",
            )
        if not (self.macp_runtime_tls or self.macp_runtime_allow_insecure):
            raise MootError(
                Code.INVALID_CONFIG,
                "MACP_RUNTIME_TLS=false sends tokens in the clear: confirm it with MACP_RUNTIME_ALLOW_INSECURE=true",
            )
        if self.macp_runtime_ca_file and not self.macp_runtime_ca_file.is_file():
            raise MootError(Code.INVALID_CONFIG, f"MACP_RUNTIME_CA_FILE is not a file: {self.macp_runtime_ca_file}")

    @property
    def drain_seconds(self) -> float:
        """On a laptop, Ctrl-C means now."""
        return (25 if self.redis_url else 0) if self.moot_drain_seconds is None else self.moot_drain_seconds

    @property
    def retention_seconds(self) -> float:
        """Redis keeps everything in memory, so there it must have a bound."""
        return (self.moot_retention_hours or (168 if self.redis_url else math.inf)) * 3600

    @property
    def channel_url(self) -> str:
        """Where agents reach hosting."""
        return f"{(self.moot_channel_url or local_url(self.host, self.port)).rstrip('/')}/channel"

    @property
    def public_url(self) -> str:
        """Where the control plane reaches any hosting process."""
        return (self.moot_public_url or local_url(self.host, self.port)).rstrip("/")
