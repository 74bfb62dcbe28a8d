"""The services as separate processes, as a deployment has them."""

from contextlib import ExitStack, contextmanager

from tests.cli.shell import Shell
from tests.support.stack import Api, trusting, using
from tests.support.waiting import free_port, until

KEY = "the-deployments-key"


@contextmanager
def apart(folder, **env):
    """Yields hosting's Api, which also has `.servers` by name, and `.replica(**env)` to start another hosting."""
    shell, port = Shell(folder, AUTH_API_KEYS=KEY, MOOT_WARM="false", **env), free_port()
    with ExitStack() as running:

        def serve(part, **more):
            server = running.enter_context(shell.server("serve", part, **more))
            until(lambda: "is up at" in server.log.read_text(), 60, f"the {part} to be up")
            return server

        def replica(**more):
            server = serve("hosting", COMPILER_URL=compiler.url, **using(runtime), **more)
            api = Api(server.url, **{"x-api-key": KEY})
            running.callback(api.http.close)
            api.server = server
            return api

        runtime = serve("runtime", MACP_ALLOW_INSECURE="1", **trusting(port))
        catalog = serve("catalog")
        compiler = serve("compiler", CATALOG_URL=catalog.url)
        api = replica(port=port)
        api.servers = {"runtime": runtime, "catalog": catalog, "compiler": compiler, "hosting": api.server}
        api.replica = replica
        yield api
