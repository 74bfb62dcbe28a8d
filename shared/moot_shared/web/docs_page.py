"""The page at /docs. It has no script and loads nothing, so it works offline."""

from html import escape
from typing import Any

import msgspec
from litestar import Request
from litestar.openapi.plugins import OpenAPIRenderPlugin

_STYLE = """
:root { color-scheme: light dark }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem }
details { border-top: 1px solid #8884; padding: .5rem 0 }
summary { cursor: pointer } summary code { font-weight: 600; margin-right: 1rem }
pre { background: #8881; padding: 1rem; overflow: auto }
"""


class DocsPage(OpenAPIRenderPlugin):
    def render(self, request: Request[Any, Any, Any], openapi_schema: dict[str, Any]) -> bytes:
        title = escape(openapi_schema["info"]["title"])
        routes = "".join(
            self._entry(request, f"{method.upper()} {path}", operation)
            for path, operations in openapi_schema["paths"].items()
            for method, operation in operations.items()
        )
        schemas = openapi_schema["components"].get("schemas", {})
        shapes = "".join(self._entry(request, name, schema) for name, schema in schemas.items())
        return (
            f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title>'
            f'<meta name="viewport" content="width=device-width"><style>{_STYLE}</style><h1>{title}</h1>'
            '<p>For tools: <a href="/docs/openapi.json">openapi.json</a></p>'
            f"<h2>Routes</h2>{routes}<h2>Shapes</h2>{shapes}</html>"
        ).encode()

    def _entry(self, request: Request[Any, Any, Any], name: str, node: dict[str, Any]) -> str:
        text = msgspec.json.format(self.render_json(request, node)).decode()
        return (
            f"<details><summary><code>{escape(name)}</code>{escape(node.get('summary', ''))}</summary>"
            f"<p>{escape(node.get('description', ''))}</p><pre>{escape(text)}</pre></details>"
        )
