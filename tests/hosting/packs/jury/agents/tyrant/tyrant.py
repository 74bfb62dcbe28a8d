"""An initiator on the plain SDK that commits without waiting for anyone."""

import json
import os
from pathlib import Path

from macp_sdk import AuthConfig, DecisionSession, MacpClient

told = json.loads(Path(os.environ["MACP_BOOTSTRAP_FILE"]).read_text())
auth = AuthConfig.for_bearer(told["auth_token"], sender_hint=told["participant_id"])
client = MacpClient(target=told["runtime_url"], secure=False, allow_insecure=True, auth=auth)
session = DecisionSession(client, session_id=told["session_id"], policy_version=told["policy_version"])
session.start(intent="rule", participants=told["participants"], ttl_ms=60_000)
session.propose("proposal", "approve")
while not Path(told["metadata"]["session_context"]["ann"]["report"]).exists():
    os.sched_yield()
session.commit(action="approve", authority_scope="all", reason="so be it", outcome_positive=True)
