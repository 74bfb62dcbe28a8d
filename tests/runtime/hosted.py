"""A client for a runtime that someone else runs: it borrows identities, shares the runtime and cleans up."""

import copy
import json
import re
import time
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

import grpc
import pytest
from macp.v1.envelope_pb2 import Envelope

from tests.runtime.client import Client, bearer, envelope, new_id, outcome

# The senders in the suite's scripts, in the order in which they take the tokens.
ROLES = ("lead", "ann", "bob", "cat", "eve", "judge")
RATE_WINDOW_SECS = 65


def connect(env):
    endpoint = env["MACP_TEST_ENDPOINT"].strip()
    url = urlsplit(endpoint if "://" in endpoint else f"//{endpoint}")
    local = url.hostname in ("localhost", "127.0.0.1", "::1") and url.scheme != "https"
    match env.get("MACP_TEST_TLS", "").strip().lower() or str(not local).lower():
        case "1" | "true":
            return grpc.secure_channel(url.netloc, grpc.ssl_channel_credentials())
        case "0" | "false":
            return grpc.insecure_channel(url.netloc)
        case other:
            raise pytest.UsageError(f"MACP_TEST_TLS: expected 1 or 0, got {other!r}")


def learn_cast(env):
    """Each role's token and sender id. With no tokens, the runtime must take a bearer string for the sender."""
    tokens = env.get("MACP_TEST_AUTH_TOKEN", "").replace(",", " ").split()
    cast = {}
    with connect(env) as channel:
        client = Client(env["MACP_TEST_ENDPOINT"], channel)
        for role, token in zip(ROLES, tokens or ROLES[:1], strict=False):
            # A token may be opaque, but a session tells who started it.
            start = envelope(new_id(), "SessionStart", "", ttl_ms=5000)
            try:
                ack = patiently(lambda start=start, token=token: client.call("Send", token, envelope=start)).ack
            except grpc.RpcError as error:
                pytest.fail(
                    f"cannot reach {client.address}; check it and MACP_TEST_TLS: {error.details()}", pytrace=False
                )
            if not ack.ok:
                pytest.fail(
                    f"{role} cannot start a session ({outcome(ack)}); check MACP_TEST_AUTH_TOKEN", pytrace=False
                )
            cast[role] = (token, client.session(start.session_id, token).initiator)
            client.control("Cancel", start.session_id, token)
    if len({sender for _, sender in cast.values()}) < len(cast):
        pytest.fail("MACP_TEST_AUTH_TOKEN: each token must be a different sender's", pytrace=False)
    return cast if tokens else {}


def patiently(call):
    """The reply, once the runtime's rate limit lets the call through."""
    for _ in range(RATE_WINDOW_SECS):
        reply = call()
        if not (hasattr(reply, "ack") and reply.ack.error.code == "RATE_LIMITED"):
            break
        time.sleep(1)
    return reply


def renamed(value, names):
    """A field's value with each name swapped: as the whole value, in JSON, or in a serialized payload."""
    if isinstance(value, str):
        return names.get(value) or renamed(value.encode(), names).decode()
    for spell in (lambda name: json.dumps(name).encode(), protobuf_string):
        swaps = {spell(old): spell(new) for old, new in names.items()}
        value = re.sub(b"|".join(map(re.escape, swaps)), lambda found, swaps=swaps: swaps[found[0]], value)
    return value


def protobuf_string(text):
    return Envelope(macp_version=text).SerializeToString()[1:]


def rename(message, names):
    for field, value in message.ListFields() if names else ():
        if field.type in (field.TYPE_STRING, field.TYPE_BYTES):
            if field.is_repeated:
                value[:] = [renamed(item, names) for item in value]
            else:
                setattr(message, field.name, renamed(value, names))
        elif field.message_type and not field.message_type.GetOptions().map_entry:
            for item in value if field.is_repeated else [value]:
                rename(item, names)
    return message


class CastChannel:
    """Roles become their senders' ids on the way out, and roles again on the way back."""

    def __init__(self, channel, senders):
        self._channel, self._senders = channel, senders
        self._roles = {sender: role for role, sender in senders.items()}
        self.started = {}

    def __getattr__(self, kind):
        def method(path, request_serializer, response_deserializer, **options):
            def serialize(request):
                sent = getattr(request, "envelope", None)
                if sent and sent.message_type == "SessionStart":
                    self.started.setdefault(sent.session_id, set()).add(sent.sender)
                return request_serializer(rename(copy.deepcopy(request), self._senders))

            def deserialize(data):
                return rename(response_deserializer(data), self._roles)

            return getattr(self._channel, kind)(path, serialize, deserialize, **options)

        return method


class HostedClient(Client):
    def __init__(self, address, channel, cast):
        super().__init__(address, CastChannel(channel, {role: sender for role, (_, sender) in cast.items()}))
        self._cast = cast
        self._registered = []
        self.checks_tokens = bool(cast)

    def credentials(self, token):
        if not (self._cast and token):
            return bearer(token)
        if token not in self._cast:
            pytest.skip(f"needs a token for another sender: MACP_TEST_AUTH_TOKEN takes {len(ROLES)}, with commas")
        return bearer(self._cast[token][0])

    def call(self, rpc, token="lead", **fields):
        try:
            reply = patiently(lambda: Client.call(self, rpc, token, **fields))
        except grpc.RpcError as error:
            code = dict(error.trailing_metadata()).get("macp-error-code")
            if "register" in rpc.lower() and code in ("FORBIDDEN", "REGISTRY_READ_ONLY"):
                pytest.skip(f"needs a registry that the first token may change ({code})")
            raise
        if rpc == "RegisterPolicy" and reply.ok:
            self._registered.append(("UnregisterPolicy", {"policy_id": fields["policy_descriptor"]["policy_id"]}))
        if rpc == "RegisterExtMode" and reply.ok:
            self._registered.append(("UnregisterExtMode", {"mode": fields["mode_descriptor"]["mode"]}))
        return reply

    def clean_up(self):
        for session_id, senders in self.channel.started.items():
            for sender in senders & set(self._cast or senders):
                with suppress(grpc.RpcError):  # Its SessionStart was refused.
                    self.control("Cancel", session_id, sender)
        for rpc, fields in self._registered:
            self.call(rpc, **fields)


@contextmanager
def hosted_client(env, cast):
    with connect(env) as channel:
        client = HostedClient(env["MACP_TEST_ENDPOINT"], channel, cast)
        try:
            yield client
        finally:
            client.clean_up()
