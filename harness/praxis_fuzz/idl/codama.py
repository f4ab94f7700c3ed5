"""Codama, whose IDL is a tree of nodes."""

import reprlib
from itertools import takewhile

from praxis_fuzz.idl.anchor import account_type
from praxis_fuzz.idl.codama_types import CodamaTypes
from praxis_fuzz.idl.document import Malformed, Node, address, children, flag, member
from praxis_fuzz.idl.model import AccountSeed, AccountType, ArgSeed, ConstSeed, Derivation, Idl, Instruction, Seed, Slot
from praxis_fuzz.idl.names import UniqueNames, snake_case
from praxis_fuzz.idl.reading import MAX_SLOTS, NotUnderstood, Reading, checked_size, error_names, version_of
from praxis_fuzz.idl.slots import checked_derivation
from praxis_fuzz.idl.types import Blob, Const, Struct, Type

DIALECT = "codama"
DIALECT_FROM_ANCHOR = "codama-anchor"  # the program raises Anchor's errors

# Defaults that only say which wallet a client would pick.
_WALLET_DEFAULTS = ("payerValueNode", "identityValueNode", "accountValueNode")


def recognises(root: Node) -> bool:
    return root.get("kind") in ("rootNode", "programNode")


def read(root: Node, reading: Reading) -> Idl:
    program = member(root, "program", dict) if root["kind"] == "rootNode" else root
    reader = _ProgramReader(reading, [program, *children(root, "additionalPrograms")])
    instruction_names, account_names = UniqueNames(), UniqueNames()
    return Idl(
        snake_case(member(program, "name", str, "")),
        version_of(program),
        DIALECT_FROM_ANCHOR if program.get("origin") == "anchor" else DIALECT,
        reader.program_id,
        tuple(reader.instruction(node, instruction_names) for node in children(program, "instructions")),
        tuple(reader.account(node, account_names) for node in children(program, "accounts")),
        error_names(program),
    )


def _name(node: Node) -> str:
    return snake_case(member(node, "name", str))


class _ProgramReader:
    def __init__(self, reading: Reading, programs: list[Node]) -> None:
        self._reading = reading
        self.program_id = address(programs[0], "publicKey")
        self._types = CodamaTypes(reading, programs, self.program_id)
        self._program_ids = {member(program, "name", str, ""): address(program, "publicKey") for program in programs}
        # By program and name; a link that names no program finds the main program's first.
        self._pdas: dict[tuple[str | None, str], tuple[Node, bytes | None]] = {}
        for program in programs:
            for pda in children(program, "pdas"):
                for owner in (member(program, "name", str, ""), None):
                    self._pdas.setdefault((owner, _name(pda)), (pda, address(program, "publicKey")))

    def instruction(self, node: Node, names: UniqueNames) -> Instruction:
        name = names.claim(_name(node))
        with self._reading.at("instruction", name):
            tag, args = self._tagged_fields(node, children(node, "arguments"))
            if not tag and not args.fields:
                self._reading.note("has no discriminator and no arguments")
            if children(node, "subInstructions"):
                self._reading.note("its sub-instructions are not called by name")
            accounts, remaining = children(node, "accounts"), children(node, "remainingAccounts")
            if len(accounts) + len(remaining) > MAX_SLOTS:
                raise Malformed(f"more than the limit of {MAX_SLOTS} accounts")
            sources: dict[tuple[str, str], Seed] = {
                ("accountValueNode", _name(account)): AccountSeed(_name(account)) for account in accounts
            }
            for field in args.fields:
                seed = ConstSeed(field.type.value) if isinstance(field.type, Const) else ArgSeed(field.name)
                sources["argumentValueNode", field.name] = seed
            slot_names = UniqueNames()
            return Instruction(
                name,
                tag,
                tuple(self._slot(account, slot_names.claim(_name(account)), sources) for account in accounts),
                args,
                omits_absent=node.get("optionalAccountStrategy") == "omitted",
                remaining=tuple(
                    self._slot(group, slot_names.claim(_remaining_name(group)), sources) for group in remaining
                ),
            )

    def account(self, node: Node, names: UniqueNames) -> AccountType:
        name = names.claim(_name(node))
        with self._reading.at("account", name):
            data = member(node, "data", dict)
            layout: Type
            if data.get("kind") == "structTypeNode":
                tag, layout = self._tagged_fields(node, children(data, "fields"))
            else:
                tag, layout = b"", self._types.read(data)
                self._reading.root(layout)
                if isinstance(layout, Struct):
                    tag, layout = _split_tag(layout)
            if isinstance(layout, Struct) and [field.name for field in layout.fields] == ["0"]:
                layout = layout.fields[0].type  # what a hidden prefix wrapped
            for source in (node, *children(node, "discriminators")):
                if source.get("size") is not None:
                    return AccountType(name, tag, layout, checked_size(member(source, "size", int)))
            return account_type(name, tag, layout)

    def _tagged_fields(self, node: Node, fields: list[Node]) -> tuple[bytes, Struct]:
        discriminators = children(node, "discriminators")
        named = frozenset(member(d, "name", str) for d in discriminators if d.get("kind") == "fieldDiscriminatorNode")
        tag, rest = _split_tag(self._types.fields(fields, named))
        self._reading.root(rest)
        for discriminator in discriminators:
            if not tag and discriminator.get("kind") == "constantDiscriminatorNode":
                try:
                    if discriminator.get("offset"):
                        raise NotUnderstood("it is not at the start")
                    tag = self._types.typed_constant(member(discriminator, "constant", dict))
                except NotUnderstood as error:
                    self._reading.note(f"discriminator ignored: {error}")
        return tag, rest

    def _slot(self, node: Node, name: str, sources: dict[tuple[str, str], Seed]) -> Slot:
        self._reading.spend()
        default = member(node, "defaultValue", dict, {})
        fixed_address = derivation = None
        try:
            if default.get("kind") == "pdaValueNode":
                derivation = self._derivation(default, sources)
            elif default and default.get("kind") not in _WALLET_DEFAULTS:
                fixed_address = self._address(default)
        except NotUnderstood as error:
            self._reading.note(f"default of {name} ignored: {error}")
        link = member(node, "accountLink", dict, {})
        may_sign = node.get("isSigner") == "either"
        return Slot(
            name,
            writable=flag(node, "isWritable"),
            signer=not may_sign and flag(node, "isSigner"),
            may_sign=may_sign,
            optional=flag(node, "isOptional"),
            address=fixed_address,
            pda=derivation,
            account_type=_name(link) if link else None,
        )

    def _address(self, value: Node) -> bytes | None:
        match value:
            case {"kind": "publicKeyValueNode"}:
                return address(value, "publicKey")
            case {"kind": "programIdValueNode"} if self.program_id:
                return self.program_id
            case {"kind": "programLinkNode", "name": str(name)} if name in self._program_ids:
                return self._program_ids[name]
        raise NotUnderstood(f"cannot resolve {reprlib.repr(value.get('kind'))}")

    def _derivation(self, value: Node, sources: dict[tuple[str, str], Seed]) -> Derivation:
        pda, owner = member(value, "pda", dict), None
        if pda.get("kind") == "pdaLinkNode":
            program = member(pda, "program", dict, {})
            key = member(program, "name", str) if program else None, _name(pda)
            if key not in self._pdas:
                raise NotUnderstood(f"the PDA {key[1]} is not defined")
            pda, owner = self._pdas[key]
        given = {_name(seed): member(seed, "value", dict) for seed in children(value, "seeds")}
        self._reading.spend(len(member(pda, "seeds", list, [])))
        seeds = tuple(self._seed(seed, given, sources) for seed in children(pda, "seeds"))
        if program := member(value, "programId", dict, {}):
            return checked_derivation(seeds, self._seed_from(program, Blob(None), sources))
        owner = address(pda, "programId") or owner
        return checked_derivation(seeds, ConstSeed(owner) if owner and owner != self.program_id else None)

    def _seed(self, node: Node, given: dict[str, Node], sources: dict[tuple[str, str], Seed]) -> Seed:
        layout = self._types.read(member(node, "type", dict))
        if node.get("kind") == "constantPdaSeedNode":
            return ConstSeed(self._types.constant(layout, member(node, "value", dict)))
        name = _name(node)
        if name in given:
            return self._seed_from(given[name], layout, sources)
        # Codama fills a seed that has no value from the account or argument of the same name.
        if seed := sources.get(("accountValueNode", name)) or sources.get(("argumentValueNode", name)):
            return seed
        raise NotUnderstood(f"the seed {name} has no value")

    def _seed_from(self, value: Node, layout: Type, sources: dict[tuple[str, str], Seed]) -> Seed:
        match value:
            case {"kind": "accountValueNode" | "argumentValueNode" as kind}:
                if (kind, _name(value)) not in sources:
                    raise NotUnderstood(f"the seed {_name(value)} is not in the instruction")
                return sources[kind, _name(value)]
            case {"kind": "accountFieldValueNode", "account": str(account), "path": str(path)}:
                if ("accountValueNode", snake_case(account)) in sources:
                    return AccountSeed(snake_case(account), snake_case(path))
            case {"kind": "publicKeyValueNode" | "programLinkNode"}:
                return ConstSeed(self._address(value) or b"")
        return ConstSeed(self._types.constant(layout, value))


def _remaining_name(node: Node) -> str:
    return snake_case(member(member(node, "value", dict, {}), "name", str, "remaining"))


def _split_tag(struct: Struct) -> tuple[bytes, Struct]:
    leading = [field.type for field in takewhile(lambda field: isinstance(field.type, Const), struct.fields)]
    return b"".join(part.value for part in leading if isinstance(part, Const)), Struct(struct.fields[len(leading) :])
