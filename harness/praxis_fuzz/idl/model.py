"""The one program model that every IDL dialect loads into. All names are snake_case but those of errors."""

from dataclasses import dataclass, field

from praxis_fuzz.idl.types import Struct, Type


@dataclass(frozen=True)
class ConstSeed:
    value: bytes


@dataclass(frozen=True)
class AccountSeed:
    """The address of another slot, or the field at a dotted `path` in its data."""

    slot: str
    path: str = ""
    account_type: str | None = None


@dataclass(frozen=True)
class ArgSeed:
    """The argument at a dotted `path`, without any length prefix."""

    path: str


Seed = ConstSeed | AccountSeed | ArgSeed


@dataclass(frozen=True)
class Derivation:
    seeds: tuple[Seed, ...]
    program: Seed | None = None  # None is the program itself


@dataclass(frozen=True)
class Slot:
    """One place in an instruction's list of accounts. Names are unique within an instruction."""

    name: str
    writable: bool = False
    signer: bool = False
    may_sign: bool = False  # signs if it is a wallet, and does not if it is, say, a multisig
    optional: bool = False
    address: bytes | None = None
    pda: Derivation | None = None
    relations: tuple[str, ...] = ()  # slots whose data holds this slot's address, in a field of this name
    account_type: str | None = None


@dataclass(frozen=True)
class Instruction:
    """Its data is `tag` followed by `args`."""

    name: str
    tag: bytes
    slots: tuple[Slot, ...]
    args: Struct
    omits_absent: bool = False  # an absent optional account is left out, rather than passed as the program id
    remaining: tuple[Slot, ...] = ()  # each may repeat, after `slots`


@dataclass(frozen=True)
class AccountType:
    """Its data is `tag`, which is empty if the IDL gives none, followed by `layout`."""

    name: str
    tag: bytes
    layout: Type
    size: int | None = None  # with the tag; None if it varies


@dataclass(frozen=True)
class Idl:
    name: str
    version: str = ""
    dialect: str = ""
    address: bytes | None = None
    instructions: tuple[Instruction, ...] = ()
    accounts: tuple[AccountType, ...] = ()
    errors: dict[int, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()  # what could not be understood
