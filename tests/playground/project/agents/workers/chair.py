"""An initiator on the plain MACP SDK. It commits once everyone else has voted."""

from macp_sdk import build_commitment_payload, build_envelope
from macp_sdk.agent import from_bootstrap

participant = from_bootstrap()
votes = []


def on_vote(message, ctx):
    votes.append(message.payload["vote"])
    if len(votes) == len(ctx.session.participants) - 1:
        carried = "REJECT" not in votes
        commitment = build_commitment_payload(
            action="ship" if carried else "hold",
            outcome_positive=carried,
            authority_scope="desk",
            reason="all have voted",
            policy_version=ctx.session.policy_version,
        )
        envelope = build_envelope(
            mode=participant.mode,
            message_type="Commitment",
            session_id=participant.session_id,
            sender=participant.participant_id,
            payload=commitment.SerializeToString(),
        )
        ctx.actions.send_envelope(envelope)


participant.on("Vote", on_vote).run()
