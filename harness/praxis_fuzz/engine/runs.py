"""The records of past campaigns, under runs/."""

from pathlib import Path

from pydantic import ValidationError

from praxis_fuzz.config.schema import first_problem
from praxis_fuzz.engine.summary import Summary, Totals
from praxis_fuzz.errors import InputError
from praxis_fuzz.files import MEGABYTE, read_file
from praxis_fuzz.findings.store import Store


def run_files(store: Store) -> list[Path]:
    """Oldest first."""
    return sorted(store.runs_folder.glob("*.json"))


def read_run(path: Path) -> Summary:
    try:
        return Summary.model_validate_json(read_file(path, 256 * MEGABYTE))
    except ValidationError as error:
        raise InputError(f"{path}: not a run's record that this release reads: {first_problem(error)}") from None


def earlier_totals(store: Store) -> Totals:
    """Added up from every record, since the latest one knows nothing of a campaign that ran beside it."""
    totals = Totals()
    for run in map(read_run, run_files(store)):
        totals.runs += 1
        totals.seconds += run.seconds
        totals.inputs += run.inputs
        totals.transactions += run.transactions
    return totals
