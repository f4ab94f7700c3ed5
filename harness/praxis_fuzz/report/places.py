"""Where in the repository a finding belongs, for tools that annotate files."""

import re

from praxis_fuzz.config import Config
from praxis_fuzz.files import MEGABYTE, read_file
from praxis_fuzz.findings.finding import Finding
from praxis_fuzz.idl.names import snake_case
from praxis_fuzz.report.coverage import Coverage
from praxis_fuzz.report.debug_info import shown_path
from praxis_fuzz.report.model import SourcePlace

_NAME = re.compile(rb'"name"\s*:\s*"(\w{1,200})"')


class Places:
    """A function that is named like the instruction, or else the IDL's line that names it, or else the binary."""

    def __init__(self, config: Config, coverage: Coverage | None = None) -> None:
        program = config.program
        self._file = program.idl or program.path
        idl = read_file(program.idl, 256 * MEGABYTE) if program.idl else b""
        start = max(idl.find(b'"instructions"'), 0)
        self._places: dict[str, tuple[str, int]] = {}
        depths: dict[str, int] = {}
        for number, line in enumerate(idl[start:].split(b"\n"), idl.count(b"\n", 0, start) + 1):
            # An account or an argument may have an instruction's name, but is indented further.
            if (match := _NAME.search(line)) and match.start() < depths.get(name := snake_case(match[1].decode()), 999):
                depths[name], self._places[name] = match.start(), (str(program.idl), number)
        for function in coverage.functions if coverage else ():
            if function.place:
                self._places[function.name.rpartition("::")[2]] = function.place

    def __call__(self, finding: Finding) -> SourcePlace:
        file, line = self._places.get(finding.instruction or "", (str(self._file), 1))
        return SourcePlace(file=shown_path(file), line=line)
