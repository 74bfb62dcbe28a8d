import json
import subprocess
import sys

SCRIPT = """
import logging, sys
from moot_shared.correlation import correlation_id
from moot_shared.logs import configure_logging
configure_logging("warn", json=sys.argv[1] == "json")
correlation_id.set("run-7")
logging.getLogger("moot").info("hidden")
logging.getLogger("moot").warning("input %s", "a\\nb\\x1b[2J")
"""


def logged(form):
    result = subprocess.run([sys.executable, "-c", SCRIPT, form], capture_output=True, text=True, check=True)
    assert result.stdout == ""
    (line,) = result.stderr.splitlines()
    return line


def test_a_text_line_has_the_correlation_id_and_no_control_characters():
    assert logged("text").endswith(r"Z WARNING moot [run-7] input a\nb\x1b[2J")


def test_a_json_line():
    entry = json.loads(logged("json"))
    assert (entry["level"], entry["correlationId"], entry["message"]) == ("warning", "run-7", "input a\nb\x1b[2J")
