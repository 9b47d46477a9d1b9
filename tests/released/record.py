"""Records this tree's surface as the one to keep. It refuses while that would hide a break."""

import json
import sys
from pathlib import Path

import breaks
import formats
import surface

FOLDER = Path(__file__).parent


def recorded(name):
    text = (FOLDER / name).read_text()
    return json.loads(text) if name.endswith(".json") else text


def current(name):
    document = surface.DOCUMENTS[name]()
    return json.loads(json.dumps(document)) if name.endswith(".json") else document


def _write(name, document):
    """A line for each route, schema or sample, so that a diff is easy to read."""

    def lines(value, depth):
        if not isinstance(value, dict) or not depth or not value:
            return json.dumps(value)
        parts = (f"{json.dumps(key)}: {lines(each, depth - 1)}" for key, each in value.items())
        return "{\n" + ",\n".join(parts) + "\n}"

    depth = 3 if "components" in document else 1
    (FOLDER / name).write_text(
        document if isinstance(document, str) else lines(document, depth) + "\n"
    )


if __name__ == "__main__":
    documents = {name: current(name) for name in surface.DOCUMENTS}
    earlier = [name for name in documents if (FOLDER / name).exists()]
    if found := [e for n in earlier for e in breaks.FINDERS[n](recorded(n), documents[n])]:
        sys.exit("\n".join(found))
    samples = recorded(formats.SAMPLES.name) if formats.SAMPLES.exists() else {}
    for name, document in {**documents, "formats.json": formats.with_new_samples(samples)}.items():
        _write(name, document)
