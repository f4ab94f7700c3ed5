"""Well-known addresses, and keys made from labels."""

from collections import OrderedDict
from functools import lru_cache
from hashlib import sha256

from solders.keypair import Keypair
from solders.pubkey import Pubkey

from praxis_fuzz.svm.protocol import SYSTEM
from praxis_fuzz.text import key_of

TOKEN = key_of("TokenkegQfeZyiNwAJbNbGKPFXCWuBvf9Ss623VQ5DA")
TOKEN_2022 = key_of("TokenzQdBNbLqP5VEhdkAS6EPFLC1PHnBqCXEpPxuEb")
TOKEN_PROGRAMS = (TOKEN, TOKEN_2022)
ASSOCIATED_TOKEN = key_of("ATokenGPvbdGVxr1b2hvZbsiqW5xWH25efTNsLJA8knL")
MEMO = key_of("MemoSq4gqABAXKb96qnH8TysNcWxMyWCqXgDLGmfcHr")
PROOF_PROGRAM = key_of("ZkE1Gama1Proof11111111111111111111111111111")
NATIVE_MINT = key_of("So11111111111111111111111111111111111111112")
RENT = key_of("SysvarRent111111111111111111111111111111111")
CLOCK = key_of("SysvarC1ock11111111111111111111111111111111")
INSTRUCTIONS = key_of("Sysvar1nstructions1111111111111111111111111")

SYSVARS = {
    "rent": RENT,
    "clock": CLOCK,
    "instructions": INSTRUCTIONS,
    "slot_hashes": key_of("SysvarS1otHashes111111111111111111111111111"),
    "stake_history": key_of("SysvarStakeHistory1111111111111111111111111"),
    "epoch_schedule": key_of("SysvarEpochSchedu1e111111111111111111111111"),
    "recent_blockhashes": key_of("SysvarRecentB1ockHashes11111111111111111111"),
}
PROGRAMS = {
    "system": SYSTEM,
    "token": TOKEN,
    "token_2022": TOKEN_2022,
    "associated_token": ASSOCIATED_TOKEN,
    "memo": MEMO,
    "stake": key_of("Stake11111111111111111111111111111111111111"),
}
WELL_KNOWN = {key: f"{name} sysvar" for name, key in SYSVARS.items()} | {
    key: f"{name} program" for name, key in PROGRAMS.items()
}

_REMEMBERED = 1 << 16
# How each address was derived, for the solver to compare with what a program derives.
derivations: OrderedDict[bytes, tuple[bytes, tuple[bytes, ...]]] = OrderedDict()


def keypair_for(label: bytes) -> Keypair:
    return Keypair.from_seed(sha256(b"praxis " + label).digest())


def address_for(label: str) -> bytes:
    return bytes(keypair_for(label.encode()).pubkey())


@lru_cache(_REMEMBERED)
def on_curve(key: bytes) -> bool:
    """Whether a private key can exist for this address."""
    return Pubkey(key).is_on_curve()


@lru_cache(_REMEMBERED)
def find_address(program: bytes, seeds: tuple[bytes, ...]) -> tuple[bytes, int]:
    """A program-derived address and its bump. Seeds that the runtime would refuse are cut to fit."""
    address, bump = Pubkey.find_program_address([seed[:32] for seed in seeds[:15]], Pubkey(program))
    derivations[bytes(address)] = program, seeds
    if len(derivations) > 2 * _REMEMBERED:
        derivations.popitem(last=False)
    return bytes(address), bump


def create_address(program: bytes, seeds: tuple[bytes, ...]) -> bytes:
    """The address for seeds that include their bump. It is no PDA if it lies `on_curve`."""
    return sha256(b"".join((*seeds, program, b"ProgramDerivedAddress"))).digest()


def associated_token_address(owner: bytes, mint: bytes, token_program: bytes) -> bytes:
    return find_address(ASSOCIATED_TOKEN, (owner, token_program, mint))[0]
