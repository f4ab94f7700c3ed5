"""What the names in an IDL suggest. These are only first guesses, which the solver corrects."""

from praxis_fuzz.actions.sources import Now, Number, Plus, Source
from praxis_fuzz.idl.names import words
from praxis_fuzz.idl.types import Int
from praxis_fuzz.world.addresses import PROGRAMS, SYSVARS
from praxis_fuzz.world.tokens import DECIMALS

AMOUNT = 100_000_000
_DAY = 86_400
_ROLES = {"authority", "auth", "owner", "admin", "manager", "governor", "operator", "guardian", "maker", "creator"}
_ROLES |= {"initializer", "withdrawer", "delegate", "controller", "master"}
_PEOPLE = {"user", "payer", "funder", "signer", "sender", "taker", "member", "caller", "keeper", "wallet", "player"}
_PEOPLE |= {"depositor", "borrower", "lender", "liquidator", "buyer", "seller", "trader", "staker", "voter", "bidder"}
_PAYEES = {"recipient", "receiver", "destination", "beneficiary", "collector", "treasury", "to", "dest"}


def _head(name: str) -> str:
    """The noun that a name ends in, leaving aside numbers and filler."""
    if {"token", "account"} <= set(words(name)) and "account" in words(name)[-2:]:
        return "token"
    nouns = [word for word in words(name) if len(word) > 1 and word not in ("account", "info", "key", "pubkey")]
    return nouns[-1] if nouns else ""


def is_role(name: str) -> bool:
    """Whether the name says that this party's consent is needed."""
    return _head(name) in _ROLES and "new" not in words(name)


def is_person(name: str) -> bool:
    return _head(name) in _ROLES | _PEOPLE


def is_payee(name: str) -> bool:
    return not _PAYEES.isdisjoint(words(name)) and not is_person(name)


def well_known(name: str) -> bytes | None:
    parts = set(words(name))
    if "program" in parts or parts == {"system"}:
        for needed, program in (
            ({"associated"}, "associated_token"),
            ({"ata"}, "associated_token"),
            ({"2022"}, "token_2022"),
            *(({word}, word) for word in ("system", "token", "memo", "stake")),
        ):
            if needed <= parts and not parts & {"metadata", "hook", "pool"}:
                return PROGRAMS[program]
    bare = "_".join(word for word in words(name) if word not in ("sysvar", "account", "info", "var", "sys"))
    return SYSVARS.get({"instruction": "instructions", "ix": "instructions"}.get(bare, bare))


def usual_number(path: str, kind: Int) -> Source:
    """What a client would send for an integer of this name."""
    names = [part for part in path.split(".") if not part.isdigit() and part != "some"]
    parts = set(words(names[-1])) if names else set()
    if "decimals" in parts:
        return Number(DECIMALS)
    if parts & {"index", "idx", "offset"}:
        return Number(64 if "upper" in parts else 0)
    if parts & {"mask", "permissions"}:
        return Number(7)
    if parts & {"duration", "period", "interval", "delay", "lock", "timeout", "secs", "seconds"}:
        return Number(60)
    if kind.size >= 4 and parts & {
        "time",
        "timestamp",
        "ts",
        "at",
        "deadline",
        "expiry",
        "expiration",
        "expires",
        "slot",
    }:
        return Plus(Now("slot" in parts), 0 if parts & {"start", "open", "begin", "enable"} else _DAY)
    if parts & {"bps", "basis", "fee", "rate"}:
        return Number(30 if kind.size < 8 or parts & {"bps", "basis"} else 1000)
    if kind.size < 8 or parts & {"id", "nonce", "seed", "count", "version"}:
        return Number(10 if "limit" in parts else 1)
    if parts & {"min", "minimum", "threshold"}:
        return Number(1)
    if parts & {"max", "maximum", "cap"}:
        return Number(1000 * AMOUNT)
    if "sqrt" in parts and kind.size > 8:
        return Number(0 if "limit" in parts else 1 << 64)
    return Number(100 if parts & {"lot", "lots", "price", "limit", "size", "space"} else AMOUNT)
