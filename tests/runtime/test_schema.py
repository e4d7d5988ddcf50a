"""Schemathesis makes requests from the OpenAPI schema, sound and unsound. None may get a 5xx, or an
answer that the schema does not allow.
"""

import os
import subprocess
import sys
from pathlib import Path

from tests.support.server import PROJECT
from tests.support.sites import hall, lot

EXAMPLES = os.environ.get("TEST_SCHEMA_EXAMPLES", "5")
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
# Codes that exist, so that requests get past the look-ups.
CONFIG = """
[[operations]]
include-path-regex = "/containers/"
parameters = { "path.code" = "C1" }
[[operations]]
include-path-regex = "/devices/"
parameters = { "path.code" = "V1" }
"""


def test_no_request_makes_the_server_fail(server):
    server.open(hall([lot("TEA", 100)], [], []))
    server.order("SO-1", TEA=1)
    server.move("C2", "B2")
    (server.folder / "schemathesis.toml").write_text(CONFIG)
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.address}/api/v1/schema"]
    command += ["--header", f"Authorization: {server.bearer()['Authorization']}", "--checks", CHECKS]
    command += ["--phases", "examples,coverage,fuzzing", "--max-examples", EXAMPLES, "--seed", "1", "--no-color"]
    variables = {"SCHEMATHESIS_HOOKS": "tests.runtime.schema_hooks", "PYTHONPATH": str(PROJECT), "NO_PROXY": "*"}
    variables["OWN_ADDRESS"] = f"{server.address}/nowhere"
    done = subprocess.run(command, cwd=server.folder, env=os.environ | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-8000:] + server.log[-8000:]
    assert "Traceback" not in server.log
    assert {webhook["url"] for webhook in server.all("/webhooks")} <= {variables["OWN_ADDRESS"]}
