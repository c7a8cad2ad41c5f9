"""Each case is a process of its own, since logging is set up for a whole process."""

import json
import os
import subprocess
import sys

SCRIPT = """
import logging, threading, warnings
from sourcedesk.db.access.options import AccessOptions
from sourcedesk.logs import configure_logging

configure_logging(AccessOptions(log_format={format!r}))
text = "Mrs " + "Okafor"

def fail():
    raise ValueError(text)

logging.getLogger("sourcedesk.worker").info("verified", extra={{"trace": "t-1\\nforged line"}})
logging.getLogger("library").warning("bad row %s", text)
logging.getLogger("library").warning(f"bad row {{text}}")
logging.getLogger("dbos").error(text)
warnings.warn(text)
try:
    fail()
except ValueError:
    logging.getLogger("sourcedesk.worker").exception("a job failed")
threading.Thread(target=fail).start()
"""


def logged(format, **env):
    command = [sys.executable, "-c", SCRIPT.format(format=format)]
    return subprocess.run(command, env=os.environ | env, capture_output=True, text=True, check=True).stderr


def test_logs_are_json_lines_with_ids_and_places_but_no_quoted_text():
    output = logged("auto")
    assert "Okafor" not in output
    verified, *foreign, job, thread = map(json.loads, output.splitlines())
    assert (verified["level"], verified["message"], verified["trace"]) == ("info", "verified", "t-1\nforged line")
    assert [entry["logger"] for entry in foreign] == ["library", "library", "dbos", "py.warnings"]
    assert job["error"] == thread["error"] == "ValueError"
    assert job["at"][-1].endswith(" fail")


def test_as_text_each_entry_is_still_one_line():
    output = logged("text")
    assert "Okafor" not in output
    assert len(output.splitlines()) == 7


def test_debugging_keeps_what_is_otherwise_dropped():
    assert "ValueError: Mrs Okafor" in logged("auto", SOURCEDESK_DEBUG="1")
