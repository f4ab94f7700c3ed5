"""Where the compiler puts the fields of a zero-copy account."""

from praxis_fuzz.idl.document import Malformed, Node, flag, member
from praxis_fuzz.idl.layout import fixed_size
from praxis_fuzz.idl.names import UniqueNames
from praxis_fuzz.idl.reading import Reading
from praxis_fuzz.idl.types import Enum, Field, Float, Int, Seq, Struct, Type

_MAX_NATURAL_ALIGNMENT = 8  # on SBF, even of a u128


class MemoryLayout:
    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._alignments: dict[int, tuple[Struct, int]] = {}

    def lay_out(self, struct: Struct, representation: Node) -> Struct:
        """Add the padding of `repr(C)` as Const fields."""
        packed = flag(representation, "packed")
        alignment = member(representation, "align", int, 1)
        if alignment < 1:
            raise Malformed("'align' must be positive")
        if representation.get("kind", "rust") == "rust" and not packed:
            natural = {self._alignment(field.type) for field in struct.fields}
            if len(natural) > 1:
                self._reading.note("the compiler may reorder the fields of a zero-copy type without repr(C)")
        names = UniqueNames()
        for field in struct.fields:
            names.claim(field.name)
        fields: list[Field] = []
        offset = 0

        def pad_to(boundary: int) -> int:
            if gap := -offset % boundary:
                fields.append(Field(names.claim("padding"), self._reading.zeros(gap)))
            return gap

        for field in struct.fields:
            size = fixed_size(field.type)
            if size is None:
                self._reading.note(f"the zero-copy field {field.name} has no fixed size; read as Borsh")
                return struct
            boundary = 1 if packed else self._alignment(field.type)
            alignment = max(alignment, boundary)
            offset += pad_to(boundary) + size
            fields.append(field)
        pad_to(alignment)
        padded = Struct(tuple(fields))
        self._alignments[id(padded)] = padded, alignment
        return padded

    def _alignment(self, layout: Type) -> int:
        match layout:
            case Int(size=size) | Float(size=size) | Enum(prefix=Int(size=size)):
                return min(size, _MAX_NATURAL_ALIGNMENT)
            case Seq():
                return self._alignment(layout.item)
            case Struct() if id(layout) in self._alignments:
                return self._alignments[id(layout)][1]
        return 1
