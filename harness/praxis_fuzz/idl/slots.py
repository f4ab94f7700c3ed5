"""The accounts of an Anchor or Shank instruction, with nested groups flattened."""

import reprlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from praxis_fuzz.idl.document import Malformed, Node, address, children, expect, flag, member
from praxis_fuzz.idl.model import AccountSeed, ArgSeed, ConstSeed, Derivation, Seed, Slot
from praxis_fuzz.idl.names import UniqueNames, snake_case
from praxis_fuzz.idl.reading import MAX_SLOTS, NotUnderstood, Reading
from praxis_fuzz.idl.types import Struct

Path = tuple[str, ...]
MAX_SEEDS = 16
_MAX_PATH_STEPS = 16


@dataclass
class _Entry:
    node: Node
    group: Path
    own_name: str
    name: str = ""


class SlotReader:
    """`constant` gives the bytes of a constant seed. `relations_on_holder` is for the dialect that lists
    a `has_one` on the account that stores the address, rather than on the one that has it."""

    def __init__(
        self, reading: Reading, args: Struct, constant: Callable[[Node], bytes], relations_on_holder: bool = False
    ) -> None:
        self._reading = reading
        self._arg_names = {field.name for field in args.fields}
        self._constant = constant
        self._relations_on_holder = relations_on_holder
        self._names: dict[Path, str] = {}
        self._account_types: dict[str, str] = {}

    def read(self, instruction: Node) -> tuple[Slot, ...]:
        entries = list(self._flatten(instruction, ()))
        if len(entries) > MAX_SLOTS:
            raise Malformed(f"more than the limit of {MAX_SLOTS} accounts")
        self._name(entries)
        derivations = [self._derivation(entry) for entry in entries]
        relations = self._relations(entries)
        return tuple(
            Slot(
                entry.name,
                writable=flag(entry.node, "writable", "isMut"),
                signer=flag(entry.node, "signer", "isSigner"),
                may_sign=flag(entry.node, "isOptionalSigner"),
                optional=flag(entry.node, "optional", "isOptional"),
                address=self._address(entry),
                pda=derivation,
                relations=tuple(relations[entry.name]),
                account_type=self._account_types.get(entry.name),
            )
            for entry, derivation in zip(entries, derivations, strict=True)
        )

    def _flatten(self, parent: Node, group: Path) -> Iterator[_Entry]:
        for node in children(parent, "accounts"):
            name = snake_case(member(node, "name", str))
            if "accounts" in node:
                with self._reading.nested():
                    yield from self._flatten(node, (*group, name))
            else:
                self._reading.spend()
                yield _Entry(node, group, name)

    def _name(self, entries: list[_Entry]) -> None:
        """The outermost account keeps a name that clashes; the others get their group's name in front."""
        names = UniqueNames()
        for entry in sorted(entries, key=lambda entry: len(entry.group)):
            path = (*entry.group, entry.own_name)
            entry.name = names.claim("_".join(path) if entry.own_name in names else entry.own_name)
            self._names.setdefault(path, entry.name)

    def _find(self, text: str, group: Path) -> tuple[str, Path]:
        """Split a dotted path into a slot and the fields below it, looking in the nearest group first."""
        path = _steps(text)
        for depth in range(len(group), -1, -1):
            for length in range(1, len(path) + 1):
                if name := self._names.get(group[:depth] + path[:length]):
                    return name, path[length:]
        raise NotUnderstood(f"{reprlib.repr(text)} is not an account of the instruction")

    def _address(self, entry: _Entry) -> bytes | None:
        try:
            return address(entry.node, "address")
        except Malformed as error:  # some Anchor versions write the Rust expression here
            self._reading.note(f"address of {entry.name} ignored: {error}")
            return None

    def _relations(self, entries: list[_Entry]) -> dict[str, dict[str, None]]:
        holders: dict[str, dict[str, None]] = {entry.name: {} for entry in entries}
        for entry in entries:
            for related in member(entry.node, "relations", list, []):
                self._reading.spend()
                try:
                    other, _ = self._find(expect(related, str, "a relation"), entry.group)
                except NotUnderstood as error:
                    self._reading.note(f"relation of {entry.name} ignored: {error}")
                    continue
                held, holder = (other, entry.name) if self._relations_on_holder else (entry.name, other)
                holders[held][holder] = None
        return holders

    def _derivation(self, entry: _Entry) -> Derivation | None:
        pda = member(entry.node, "pda", dict, {})
        if not pda:
            return None
        program = member(pda, "program", dict, {}) or member(pda, "programId", dict, {})
        try:
            seeds = tuple(self._seed(seed, entry.group) for seed in children(pda, "seeds"))
            return checked_derivation(seeds, self._seed(program, entry.group) if program else None)
        except NotUnderstood as error:
            self._reading.note(f"seeds of {entry.name} ignored: {error}")
            return None

    def _seed(self, node: Node, group: Path) -> Seed:
        self._reading.spend()
        match node.get("kind"):
            case "const":
                return ConstSeed(self._constant(node))
            case "arg":
                path = _steps(member(node, "path", str))
                if not path or path[0] not in self._arg_names:
                    raise NotUnderstood(f"{reprlib.repr(node['path'])} is not an argument")
                return ArgSeed(".".join(path))
            case "account":
                slot, fields = self._find(member(node, "path", str), group)
                if account_type := member(node, "account", str, ""):
                    self._account_types[slot] = snake_case(account_type)
                return AccountSeed(slot, ".".join(fields), snake_case(account_type) if account_type else None)
        raise NotUnderstood(f"unknown kind of seed {reprlib.repr(node.get('kind'))}")


def checked_derivation(seeds: tuple[Seed, ...], program: Seed | None) -> Derivation:
    """Refuse what the runtime could never derive. The bump is a seed too."""
    if len(seeds) >= MAX_SEEDS or any(isinstance(seed, ConstSeed) and len(seed.value) > 32 for seed in seeds):
        raise NotUnderstood("too many or too long")
    if isinstance(program, ConstSeed) and len(program.value) != 32:
        raise NotUnderstood("their program is not an address")
    return Derivation(seeds, program)


def _steps(path: str) -> Path:
    """The names in a Rust field expression, without calls such as `.key()`."""
    return tuple(snake_case(step) for step in path.split(".", _MAX_PATH_STEPS) if "(" not in step)
