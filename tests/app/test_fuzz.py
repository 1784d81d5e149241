import subprocess
import sys
from pathlib import Path

from servers import TOKEN, Server


def test_schemathesis_finds_no_server_error(home, tmp_path):
    with Server(home) as server:
        server.client.wait(server.client.submit(exchange="B88").id)
        finished = subprocess.run(
            [
                Path(sys.executable).with_name("schemathesis"),
                *("run", f"{server.url}/openapi.json", "--header", f"Authorization: Bearer {TOKEN}"),
                *("--checks", "not_a_server_error,response_schema_conformance", "--phases", "examples,fuzzing"),
                *("--max-examples", "25", "--seed", "1", "--generation-database", "none"),
                *("--exclude-path-regex", "/events$"),  # a stream lasts as long as its job
            ],
            capture_output=True,
            text=True,
            cwd=tmp_path,
        )
    assert finished.returncode == 0, finished.stdout[-6000:]
