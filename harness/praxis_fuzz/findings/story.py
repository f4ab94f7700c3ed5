"""A trace in words: who sent what, what moved, what broke. All text in it is safe to print."""

from typing import Any

from pydantic import BaseModel

from praxis_fuzz.actions.binder import Call
from praxis_fuzz.executor.failures import failure_of
from praxis_fuzz.executor.step import Step, Trace
from praxis_fuzz.idl.codec import decode, decode_account, to_plain
from praxis_fuzz.sbpf.channel import without_events
from praxis_fuzz.svm.protocol import SIGNER, WRITABLE, Account
from praxis_fuzz.text import base58, printable
from praxis_fuzz.world.holdings import LAMPORTS
from praxis_fuzz.world.world import ACTOR_NAMES, ATTACKER, World

_MAX_FIELDS = 40


class PassedAccount(BaseModel):
    slot: str
    address: str
    name: str
    signer: bool
    writable: bool


class ToldCall(BaseModel):
    name: str
    args: dict[str, Any]
    accounts: list[PassedAccount]
    attack: str | None
    attacked: str | None


class Moved(BaseModel):
    account: str
    asset: str
    amount: int


class FieldChange(BaseModel):
    account: str
    field: str
    before: Any
    after: Any


class ToldStep(BaseModel):
    actor: str
    calls: list[ToldCall]
    success: bool
    error: str | None
    cu_consumed: int
    moved: list[Moved]
    changed: list[FieldChange]
    stand_ins: list[str]
    logs: list[str]


def tell(world: World, trace: Trace) -> list[ToldStep]:
    names = dict(world.names)
    return [_tell_step(world, step, names) for step in trace if step.calls]


def story_lines(steps: list[ToldStep], logs: bool = False) -> list[str]:
    lines = []
    for number, step in enumerate(steps, 1):
        for call in step.calls:
            arguments = ", ".join(f"{name}={value!r:.80}" for name, value in call.args.items())
            attack = f"  [{call.attack} on {call.attacked}]" if call.attack else ""
            lines.append(f"{number}. {step.actor}: {call.name}({arguments}){attack}")
            lines += [
                f"     {each.slot} = {each.name}{' (signs)' * each.signer}"
                for each in call.accounts
                if not each.name.endswith((" program", " sysvar")) or each.slot == call.attacked
            ]
        lines += [f"   {each.amount:+,} {each.asset}: {each.account}" for each in step.moved]
        lines += [f"   a stand-in took the place of {address}" for address in step.stand_ins]
        lines += [f"   | {line}" for line in step.logs if logs]
        lines.append(f"   -> {'ok' if step.success else f'failed: {step.error}'}")
    return [printable(line) for line in lines]


def _tell_step(world: World, step: Step, names: dict[bytes, str]) -> ToldStep:
    calls = [_tell_call(step, call, names) for call in step.calls]
    actor = ACTOR_NAMES[ATTACKER if step.hostile else step.calls[0].scope.record.actor]
    failed = not step.success
    return ToldStep(
        actor=actor if step.result else "the world",
        calls=calls,
        success=step.success,
        error=failure_of(step).error if failed else None,
        cu_consumed=step.result.cu_consumed if step.result else 0,
        moved=[
            Moved(
                account=_name(account, names),
                asset="lamports" if asset == LAMPORTS else _name(asset, names),
                amount=amount,
            )
            for account, _, asset, amount in step.movements
        ],
        changed=[
            FieldChange(account=_name(key, names), field=printable(field), before=old, after=new)
            for key, account in step.changes.items()
            for field, old, new in _differences(world, step.start.account(key), account)
        ][:_MAX_FIELDS],
        stand_ins=[base58(key) for key in step.stand_ins],
        logs=[printable(line) for line in without_events(step.logs)],
    )


def _tell_call(step: Step, call: Call, names: dict[bytes, str]) -> ToldCall:
    scope, accounts = call.scope, []
    flags = {key: flag for each in call.instructions for key, flag in zip(each.keys, each.flags, strict=True)}
    for slot, key in ((slot, scope[slot]) for slot in scope.plan.slots or tuple(scope) if slot not in scope.absent):
        is_attackers = (
            key in step.before.index.tainted
            or key in scope.world.attacker_keys
            or (step.hostile and key in scope.supplies)
        )
        names.setdefault(key, printable(f"{is_attackers * 'attacker-made '}{slot} {base58(key)[:6]}"))
        signer, writable = bool(flags.get(key, 0) & SIGNER), bool(flags.get(key, 0) & WRITABLE)
        accounts.append(
            PassedAccount(slot=printable(slot), address=base58(key), name=names[key], signer=signer, writable=writable)
        )
    return ToldCall(
        name=printable(call.name),
        args=_arguments(call),
        accounts=accounts,
        attack=call.attack.name if call.attack else None,
        attacked=scope.attacked and printable(scope.attacked),
    )


def _arguments(call: Call) -> dict[str, Any]:
    scope = call.scope
    if not scope.plan.instruction.args.fields:
        return dict(scope.drawn)
    wire = scope.plan.arguments.encode(scope)
    try:
        return to_plain(decode(scope.plan.instruction.args, wire))
    except ValueError:
        return {"data": wire.hex()}


def _name(key: bytes, names: dict[bytes, str]) -> str:
    return names.get(key) or base58(key)


def _differences(world: World, old: Account, new: Account) -> list[tuple[str, Any, Any]]:
    before, after = (_fields(world, account) for account in (old, new))
    return [
        (field, before.get(field), after.get(field))
        for field in after or before
        if before.get(field) != after.get(field)
    ]


def _fields(world: World, account: Account) -> dict[str, Any]:
    found = (
        decode_account(world.idl, account.data)
        if account.owner == world.program_id and len(account.data) < 4096
        else None
    )
    plain = to_plain(found[1]) if found else None
    return plain if isinstance(plain, dict) else {}
