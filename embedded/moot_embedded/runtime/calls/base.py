"""What every group of RPCs works with."""

from dataclasses import dataclass
from typing import Any

from macp.v1.envelope_pb2 import MACPError

from moot_embedded.runtime.admission import Admission
from moot_embedded.runtime.feeds import Feeds
from moot_embedded.runtime.identity import Authenticator, Identity
from moot_embedded.runtime.kernel import Kernel
from moot_embedded.runtime.refusals import Code, Refusal, require
from moot_embedded.runtime.session import Session
from moot_embedded.runtime.settings import RuntimeSettings


@dataclass(frozen=True)
class Calls:
    settings: RuntimeSettings
    kernel: Kernel
    authenticator: Authenticator
    admission: Admission
    feeds: Feeds

    def readable_session(self, identity: Identity, session_id: str) -> Session:
        session = self.kernel.find(session_id)
        require(may_read(identity, session), "only its participants and observers may read a session", Code.FORBIDDEN)
        return session

    async def require_registrar(self, context: Any) -> None:
        identity = await self.authenticator.identify(context)
        require(identity.can_manage_mode_registry, "the token lacks can_manage_mode_registry", Code.FORBIDDEN)


def may_read(identity: Identity, session: Session) -> bool:
    return identity.is_observer or session.terms.includes(identity.sender)


def wire_error(refusal: Refusal, session_id: str, message_id: str) -> MACPError:
    return MACPError(
        code=refusal.code, message=str(refusal), session_id=session_id, message_id=message_id, details=refusal.details
    )
