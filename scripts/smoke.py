"""Fuzz every example from its seed corpus. Fails if a planted bug is missed or another finding appears."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from praxis_fuzz.config import load_config
from praxis_fuzz.engine.summary import Summary


def problems_of(config_file: Path, flags: list[str]) -> list[str]:
    name = config_file.parent.name
    out = Path("artifacts", "smoke", name)
    shutil.rmtree(out, ignore_errors=True)
    options = ["--config", str(config_file), "--out", str(out), "--json", "--", f"corpus/{name}", *flags]
    run = subprocess.run([sys.executable, "-m", "praxis_fuzz", "fuzz", *options], capture_output=True, text=True)
    if run.returncode not in (0, 1) or not run.stdout:
        return [f"{name}: exit {run.returncode}: {run.stderr.strip()}"]
    summary = Summary.model_validate_json(run.stdout)
    found = [each for each in summary.findings if each.severity != "info" and each.confidence == "confirmed"]
    print(f"{name}: {len(found)} findings, {summary.edges} edges, {summary.seconds:.0f} s", flush=True)
    missed = [known for known in load_config(config_file).known if not any(each.matches(known) for each in found)]
    problems = [f"{name}: missed: {known.reason}" for known in missed]
    return problems + [
        f"{name}: new {each.kind} in {each.instruction}: {each.message}" for each in found if not each.known
    ]


def main() -> None:
    configs = sorted(Path("harness/targets").glob("*/praxis.toml"))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        problems = [line for lines in pool.map(lambda path: problems_of(path, sys.argv[1:]), configs) for line in lines]
    sys.exit("\n".join(problems) or 0)


if __name__ == "__main__":
    main()
