"""The flame graph: each frame is as wide as its share of the compute units, under the frame that called it."""

from collections.abc import Iterator
from typing import NamedTuple
from zlib import crc32

from markupsafe import Markup

from praxis_fuzz.report.call_tree import Frame
from praxis_fuzz.report.templating import render_page

_WIDTH, _CHARACTER = 1200, 6.7  # in pixels, as flame.js has them
_MAX_BOXES = 12_000
_HUES = {"instruction": 255, "function": 18, "syscall": 195, "program": 125}


class Box(NamedTuple):
    frame: Frame
    start: int  # in units from the left
    depth: int
    weight: float  # its share of its instruction

    @property
    def colour(self) -> str:
        shade = crc32(self.frame.name.encode())
        return f"hsl({_HUES[self.frame.kind] + shade % 24},75%,{68 + shade // 24 % 10}%)"

    def label(self, total: int) -> str:
        room, name = int((_WIDTH * self.frame.total / total - 6) / _CHARACTER), self.frame.name
        if len(name) > room and "::" in name:  # the end of a Rust path says the most
            return "" if room < 4 else "…" + name[1 - room :]
        return name if len(name) <= room else "" if room < 4 else name[: room - 1] + "…"


def flame_svg(root: Frame) -> str:
    """A file of its own, which zooms and searches in a browser."""
    return _render(root, ["flame.js"])


def flame_markup(root: Frame) -> Markup:
    """For a page that has flame.js."""
    return Markup(_render(root, []))


def _render(root: Frame, scripts: list[str]) -> str:
    boxes = list(_boxes(root, 0, 0, root.total))
    if len(boxes) > _MAX_BOXES:  # a frame that is not drawn still counts in the width of its caller
        least = sorted(box.weight for box in boxes)[-_MAX_BOXES]
        boxes = [box for box in boxes if box.weight > least or box.depth < 2]
    rows = max(box.depth for box in boxes) + 1
    return render_page("flame.svg", scripts, root=root, total=root.total or 1, boxes=boxes, rows=rows, width=_WIDTH)


def _boxes(frame: Frame, start: int, depth: int, whole: int) -> Iterator[Box]:
    whole = frame.total if depth == 1 else whole
    yield Box(frame, start, depth, frame.total / max(whole, 1))
    for child in frame.children:
        yield from _boxes(child, start, depth + 1, whole)
        start += child.total
