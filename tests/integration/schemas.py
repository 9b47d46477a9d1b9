"""Sends an API what schemathesis makes of its own OpenAPI document."""

import json
import subprocess
import sys
from pathlib import Path

# These say that another machine did not answer or refused, which is no fault of the API's.
STATUSES = ["2xx", "3xx", "4xx", "501", "502", "503", "504"]


def explore(folder, document, url, token, ids, leave_out, examples=25):
    """`ids` gives real objects by the start of their paths, so that requests get past a 404."""
    config = [f"checks.not_a_server_error.expected-statuses = {json.dumps(STATUSES)}"]
    for start, id in ids.items():
        config += ["[[operations]]", f'include-path-regex = "^{start}/.id./"']
        config += [f'parameters = {{ "path.id" = "{id}" }}']
    (folder / "schemathesis.toml").write_text("\n".join(config))
    for methods in document["paths"].values():
        for method, entry in list(methods.items()):
            streams = "101" in entry["responses"] or "event-stream" in str(entry["responses"])
            if streams or entry["operationId"] in leave_out:
                del methods[method]
    (folder / "openapi.json").write_text(json.dumps(document))
    command = [
        *(Path(sys.executable).with_name("schemathesis"), "run", "openapi.json", f"--url={url}"),
        *("--checks=not_a_server_error", "--phases=fuzzing", "--mode=all", "--seed=1"),
        *(f"--max-examples={examples}", "--suppress-health-check=all", "--no-shrink"),
        *("--tls-verify=false", "--request-timeout=60", "--max-redirects=0", "--no-color"),
        *("--generation-database=none", f"--header=Authorization: Bearer {token}"),
    ]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=3600)
