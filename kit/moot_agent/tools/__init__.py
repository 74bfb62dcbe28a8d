"""Each MACP operation as a LangChain tool, so that a model can act in a session itself."""

from moot_agent.tools.toolkit import macp_tools, tools_from_bootstrap

__all__ = ["macp_tools", "tools_from_bootstrap"]
