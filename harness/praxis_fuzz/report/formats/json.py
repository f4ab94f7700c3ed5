"""The report for scripts."""

import json
from typing import Any

from praxis_fuzz.report.formats import Format
from praxis_fuzz.report.model import Report


def render(report: Report) -> str:
    # Python's encoder escapes everything outside ASCII, and so the 8-bit terminal controls too.
    return json.dumps(report.model_dump(mode="json"), indent=2) + "\n"


def schema() -> dict[str, Any]:
    """What docs/report-schema.json holds."""
    found = Report.model_json_schema(ref_template="#/definitions/{model}", mode="serialization")
    found["required"].insert(0, "schema_version")
    definitions = found.pop("$defs")
    return {"$schema": "http://json-schema.org/draft-07/schema#", **found, "definitions": definitions}


FORMAT = Format("json", render)

if __name__ == "__main__":
    print(json.dumps(schema(), indent=2))
