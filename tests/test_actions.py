"""Records become well-formed transactions, and never ones that the threat model forbids."""

import os
from pathlib import Path
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from praxis_fuzz.actions.arguments import MAX_BLOB_BYTES, MAX_ITEMS
from praxis_fuzz.actions.attacks import ATTACKS, select_attacks
from praxis_fuzz.actions.binder import bare_plan
from praxis_fuzz.actions.operations import wait
from praxis_fuzz.actions.plan import Book
from praxis_fuzz.actions.recipe import parse_recipe
from praxis_fuzz.actions.scope import Scope
from praxis_fuzz.errors import InputError
from praxis_fuzz.executor.executor import Executor
from praxis_fuzz.idl import load_idl, types
from praxis_fuzz.idl.codec import decode, encode
from praxis_fuzz.idl.model import Idl
from praxis_fuzz.svm.litesvm import PAYER_KEY
from praxis_fuzz.svm.protocol import SIGNER
from praxis_fuzz.world.addresses import address_for
from praxis_fuzz.world.world import World
from praxis_mutators import fields
from praxis_mutators.record import FIRST_ATTACK, Record, pack
from support import campaign, project_of

IDLS = sorted(Path(os.environ.get("PRAXIS_TEST_DATA", "/nonexistent"), "idls").glob("*.json"))
U32, U64 = types.Int(4), types.Int(8)
WORLD = World(address_for("test"), Idl("test"), {}, {})


def drawn(layout, args):
    plan = bare_plan("test", layout)
    return decode(layout, plan.arguments.encode(Scope(WORLD, WORLD.start, plan, Record(args=args.ljust(16, b"\0")))))


def struct_of(**layouts):
    return types.Struct(tuple(types.Field(*each) for each in layouts.items()))


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.binary(min_size=6, max_size=6), st.integers(0, 5), st.integers(0, 255))
def test_one_byte_changes_one_argument(args, position, byte):
    layout = struct_of(first=U64, second=U32, third=types.Int(8, signed=True))
    before, after = drawn(layout, args), drawn(layout, args[:position] + bytes((byte,)) + args[position + 1 :])
    assert {name for name in ("first", "second", "third") if before[name] != after[name]} <= {
        layout.fields[position // 2].name
    }


def test_amounts_include_the_edges():
    amounts = {
        drawn(struct_of(amount=U64), bytes((mode, parameter))).amount for mode in range(64) for parameter in (0, 1, 32)
    }
    assert {0, 1, 2**64 - 1, 2**32 - 1, 2**32, 2**32 + 1, WORLD.start.snapshot.clock.slot} <= amounts


def test_containers_can_be_empty_longest_and_sparse():
    vector, text = struct_of(values=types.Seq(U64, U32)), struct_of(name=types.Blob(U32, text=True))
    empty, longest, sparse = (
        drawn(vector, bytes((size,)))["values"] for size in (fields.EMPTY, fields.LONGEST, fields.SPARSE)
    )
    assert (len(empty), len(longest), len(sparse)) == (0, MAX_ITEMS, MAX_ITEMS)
    assert all(longest) and 0 < sum(map(bool, sparse)) < MAX_ITEMS / 4
    assert [len(drawn(text, bytes((size,))).name) for size in (fields.EMPTY, fields.LONGEST)] == [0, MAX_BLOB_BYTES]


@pytest.mark.parametrize(
    "path",
    IDLS or [pytest.param(None, marks=pytest.mark.skip("PRAXIS_TEST_DATA is not set"))],
    ids=lambda path: path and path.stem,
)
def test_drawn_arguments_are_what_the_codec_would_write(path):
    world, random = World(address_for("test"), load_idl(path), {}, {}), Random(1)
    book = Book(world)
    for name, recipe in book.base.items():
        plan, layout = book.plan(recipe.id), book.instructions[name].args
        for args in (bytes(16), *(random.randbytes(47) for _ in range(4))):
            wire = plan.arguments.encode(Scope(world, world.start, plan, Record(args=args)))
            assert len(encode(layout, decode(layout, wire))) == len(wire), name


def test_a_time_step_is_capped(tmp_path):
    executor = Executor(project_of("escrow", tmp_path).target)
    start = executor.start.snapshot.clock
    steps = [executor.run(pack(wait(scale, 255)))[0].after.snapshot.clock for scale in range(256)]
    assert all(0 < clock.timestamp - start.timestamp < 366 * 86_400 and clock.slot > start.slot for clock in steps)


def test_no_input_breaks_the_threat_model(tmp_path):
    project, random = project_of("escrow", tmp_path), Random(1)
    campaign(project, 100)
    target, world = project.target, project.target.world
    executor, inputs, sent = Executor(target), project.store.corpus.load(target.book), set()
    for _ in range(4000):
        data = bytearray(random.choice(inputs))
        data[-27:-16] = bytes(
            (random.randrange(4), random.choice((0, FIRST_ATTACK + random.choice(list(ATTACKS)))))
        ) + random.randbytes(9)
        data[-17] &= random.choice((0xE0, 0xE1, 0xFF))  # most attacks have only a few variants
        for step in executor.run(bytes(data) + random.randbytes(32)):
            for each in step.instructions:
                signers = {key for key, flags in zip(each.keys, each.flags, strict=True) if flags & SIGNER}
                assert PAYER_KEY not in each.keys
                assert signers <= set(world.attacker_keys) if step.hostile else not signers & set(world.attacker_keys)
                assert step.hostile or step.before.index.tainted.isdisjoint(each.keys)
            for call in step.calls if step.hostile else ():
                sent.add(call.attack and call.attack.name)
                for key, account in call.scope.supplies.items():
                    assert key == world.attacker_wallet or not step.before.account(key).lamports
                    assert account.owner != target.program_id or not any(account.data)
    assert len(sent) >= 10


def test_learned_recipes_round_trip(tmp_path):
    project = project_of("amm", tmp_path)
    campaign(project, 100)
    stored = [path.read_bytes() for path in project.store.corpus.recipe_files()]
    assert len(stored) > 5
    assert [parse_recipe(each).serialized for each in stored] == stored


def test_attacks_are_chosen_by_name():
    assert [attack.name for attack in select_attacks(["wrongowner", "MissingSigner"]).values()] == [
        "MissingSigner",
        "WrongOwner",
    ]
    with pytest.raises(InputError, match="did you mean 'WrongOwner'"):
        select_attacks(["WrongOnwer"])
