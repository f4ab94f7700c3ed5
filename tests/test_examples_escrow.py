"""The escrow and the maze: honest use works, and each planted bug can be exploited in the flawed build alone."""

import pytest
from solders.instruction import Instruction

from example_client import (
    ALICE,
    ATTACKER,
    ATTACKER_PROGRAM,
    BOB,
    MINT_A,
    MINT_B,
    SYSTEM,
    UNIT,
    Example,
    Refused,
    exploit,
    folder,
    key,
    token,
)


@pytest.fixture(params=["program", "program-v3", "fixed"])
def escrow(request: pytest.FixtureRequest) -> Example:
    app = Example("escrow", request.param)
    app.call("make", 1, UNIT, 2 * UNIT, maker=ALICE, mint_a=MINT_A, mint_b=MINT_B, maker_token_a=token(ALICE))
    return app


def test_honest_use(escrow: Example) -> None:
    tokens = {"taker_token_a": token(BOB), "taker_token_b": token(BOB, MINT_B), "maker_token_b": token(ALICE, MINT_B)}
    escrow.call("take", 10, 20, taker=BOB, **tokens)
    escrow.call("withdraw", 5, authority=ALICE, destination=token(ALICE))
    assert (escrow.gain(BOB), escrow.gain(ALICE, MINT_B), escrow.gain(ALICE)) == (10, 20, 5 - UNIT)
    escrow.call("release", destination=token(BOB))
    escrow.call("cancel")
    assert escrow.gain(BOB) == UNIT - 5
    assert escrow.data(escrow.last["escrow"]) == escrow.data(escrow.last["vault"]) == b""


def test_a_donation_does_not_block_an_address(escrow: Example) -> None:
    escrow.put(escrow.pda(b"escrow", ALICE, (2).to_bytes(8, "little")), SYSTEM, b"")
    escrow.call("make", 2, UNIT, UNIT)
    assert escrow.read("Escrow").seed == 2


def test_cancel_without_a_signature(escrow: Example) -> None:
    with exploit(escrow, "caused by account: authority. Error Code: AccountNotSigner. Error Number: 3010"):
        escrow.attack("cancel", authority=ALICE, destination=token(ATTACKER))
        assert escrow.gain(ATTACKER) == UNIT


def test_release_with_a_forged_escrow(escrow: Example) -> None:
    data = escrow.data(escrow.last["escrow"]).replace(bytes(ALICE), bytes(ATTACKER))
    forged = escrow.put(key("forged"), ATTACKER_PROGRAM, data)
    with exploit(escrow, "AccountOwnedByWrongProgram"):
        escrow.attack("release", authority=ATTACKER, escrow=forged, destination=token(ATTACKER))
        assert escrow.gain(ATTACKER) == UNIT


def test_withdraw_from_another_vault(escrow: Example) -> None:
    victim = escrow.last["vault"]
    escrow.attack("make", 1, 1, 1, maker=ATTACKER, maker_token_a=token(ATTACKER))
    with exploit(escrow, "ConstraintSeeds"):
        escrow.attack("withdraw", UNIT, authority=ATTACKER, vault=victim, destination=token(ATTACKER))
        assert escrow.gain(ATTACKER) == UNIT - 1


def test_another_program_id_is_refused() -> None:
    app = Example("escrow")
    app.svm.add_program(key("elsewhere"), (folder("escrow") / "program.so").read_bytes())
    with pytest.raises(Refused, match="Error Number: 4100"):
        app.send(Instruction(key("elsewhere"), bytes(8), []))


def test_maze_has_a_way_through() -> None:
    maze = Example("maze")
    maze.call("initialize", player=ALICE)
    with pytest.raises(Refused, match="DeadEnd"):
        maze.call("enter", 77, 0, 0)
    maze.call("enter", 77, 163, 0)
    maze.call("turn", 41, 0x5A)
    maze.call("climb", 211, 200, 0x5A + 19)
    with pytest.raises(Refused, match=r"(?s)maze solved.*attempt to add with overflow"):
        maze.call("leave", 109, 200 - 83)
