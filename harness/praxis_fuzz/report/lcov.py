"""Coverage as an LCOV tracefile. Probes do not count, so each count is 0 or 1."""

from collections import Counter
from collections.abc import Iterator, Mapping

from praxis_fuzz.report.coverage import Coverage, Reach, SourceFile


def lcov(files: Mapping[str, SourceFile]) -> str:
    return "".join(f"{line}\n" for path, file in files.items() for line in _record(path, file))


def listing(coverage: Coverage) -> tuple[str, SourceFile]:
    """A stand-in for the source of a binary that has none: one line for each function and each branch."""
    text, file = [], SourceFile()
    for function in coverage.functions:
        text.append(f"{function.name}:")
        file.lines[len(text)] = function.reach
        file.functions.append((len(text), function))
        for address, sides in function.branches.items():
            text.append(f"    branch at {address:#x}")
            file.lines[len(text)], file.branches[len(text)] = max(sides), list(sides)
    return "\n".join(text) + "\n", file


def _record(path: str, file: SourceFile) -> Iterator[str]:
    yield from ("TN:", f"SF:{path}")
    # Instances of a generic function share a name, and readers cut names at a comma.
    uses = Counter(function.name for _, function in file.functions)
    for line, function in file.functions:
        name = function.name.replace(",", ";") + f" at {function.address:#x}" * (uses[function.name] > 1)
        yield from (f"FN:{line},{name}", f"FNDA:{_hit(function.reach)},{name}")
    yield from (f"FNF:{len(file.functions)}", f"FNH:{sum(_hit(function.reach) for _, function in file.functions)}")
    for line, sides in sorted(file.branches.items()):
        for number, side in enumerate(sides):
            yield f"BRDA:{line},0,{number},{_hit(side) if file.lines[line] else '-'}"
    all_sides = [side for sides in file.branches.values() for side in sides]
    yield from (f"BRF:{len(all_sides)}", f"BRH:{sum(map(_hit, all_sides))}")
    yield from (f"DA:{line},{_hit(reach)}" for line, reach in sorted(file.lines.items()))
    yield from (f"LF:{len(file.lines)}", f"LH:{sum(map(_hit, file.lines.values()))}", "end_of_record")


def _hit(reach: int) -> int:
    return int(reach != Reach.NEVER)
