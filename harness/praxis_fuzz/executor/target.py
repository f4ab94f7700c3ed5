"""A program under test: its binary, its IDL, its world and its recipes."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from praxis_fuzz.actions.attacks import select_attacks
from praxis_fuzz.actions.binder import Binder
from praxis_fuzz.actions.plan import Book
from praxis_fuzz.config import Config
from praxis_fuzz.config.accounts import load_account
from praxis_fuzz.errors import InputError
from praxis_fuzz.executor.machine import Machine
from praxis_fuzz.executor.step import Step
from praxis_fuzz.files import read_file
from praxis_fuzz.idl import load_idl
from praxis_fuzz.idl.model import Idl
from praxis_fuzz.sbpf.probes import Probes
from praxis_fuzz.sbpf.reader import MAX_PROGRAM_BYTES, read_program
from praxis_fuzz.svm.litesvm import LiteSvm
from praxis_fuzz.svm.protocol import Account, Clock
from praxis_fuzz.world.addresses import address_for
from praxis_fuzz.world.world import START, World


class Violation(NamedTuple):
    """A user's invariant that does not hold after a step."""

    invariant: str
    message: str
    severity: str | None = None  # by default high, or FD-001's if passing time breaks it


class Chain(NamedTuple):
    """What exists besides the target and the world's own accounts."""

    programs: dict[bytes, bytes]
    accounts: dict[bytes, Account]
    clock: Clock = START


def load_chain(config: Config) -> Chain:
    programs = {other.id: read_file(other.path, MAX_PROGRAM_BYTES) for other in config.programs}
    for other in config.programs:
        _check_loads(programs[other.id], other.path)
    accounts = {}
    for entry in config.accounts:
        stored = load_account(entry.path)
        accounts[entry.address or stored.address] = Account(stored.lamports, stored.data, stored.owner)
    return Chain(programs, accounts)


class Target:
    def __init__(self, config: Config, program_id: bytes | None = None, chain: Chain | None = None) -> None:
        section = config.program
        if section.path is None:
            raise InputError(f"{config.source or 'the command line'}: no program is named; give its .so file")
        self.config = config
        self.elf = read_file(section.path, MAX_PROGRAM_BYTES)
        self.program = read_program(self.elf, section.path)
        _check_loads(self.elf, section.path)
        self.idl = load_idl(section.idl) if section.idl else Idl(section.path.stem)
        self.name = section.name or self.idl.name or section.path.stem
        self.probes = Probes(self.program)
        self.chain = chain or load_chain(config)
        # Called with each step, and with the last of each input. They fill in its violations and its state's tallies.
        self.invariants: list[Callable[[Step, Machine], None]] = []
        self.final_invariants: list[Callable[[Step, Machine], None]] = []
        self.deploy(program_id or section.id or self.idl.address or address_for("the program"))

    def deploy(self, program_id: bytes) -> None:
        """Build the world around the program at this address."""
        programs, accounts, clock = self.chain
        self.program_id = program_id
        self.world = World(program_id, self.idl, programs | {program_id: self.elf}, accounts, clock, self.config.checks)
        self.book = Book(self.world)
        try:
            self.binder = Binder(self.world, self.book, select_attacks(self.config.fuzz.mutations))
        except InputError as error:
            raise InputError(f"{self.config.source or 'mutations'}: {error}") from None

    @property
    def runs_user_code(self) -> bool:
        return bool(self.invariants or self.final_invariants or self.binder.user_actions)

    @cached_property
    def digest(self) -> str:
        return sha256(self.elf).hexdigest()


def _check_loads(elf: bytes, path: Path) -> None:
    try:
        LiteSvm().add_program(address_for("the program"), elf)
    except ValueError as error:
        raise InputError(f"{path}: not a Solana program: {error}") from None
