"""For an instruction that never succeeded: the furthest error, the account it concerns, and what would help."""

from praxis_fuzz.actions.sources import Blank, Literal, StandIn
from praxis_fuzz.executor.failures import failure_of
from praxis_fuzz.executor.step import Step
from praxis_fuzz.text import base58, printable
from praxis_fuzz.world.addresses import WELL_KNOWN

_UNKNOWN_TAG = (
    "InstructionFallbackNotFound",
    "InstructionDidNotDeserialize",
    "InvalidInstruction",
    "invalid instruction data",
)


def describe_blocker(step: Step) -> dict[str, str | None]:
    failure, call = failure_of(step), step.calls[-1]
    scope, world = call.scope, call.scope.world
    missing = [
        slot for slot in scope.plan.slots if slot not in scope.absent and not step.start.account(scope[slot]).lamports
    ]
    missing = [slot for slot in missing if scope[slot] not in WELL_KNOWN and not world.is_program(scope[slot])]
    account = failure.account if failure.account in scope else next(iter(missing), None)
    source = scope.plan.sources.get(account or "")
    stand_in = next(
        (
            each.address
            for each in scope.plan.sources.values()
            if isinstance(each, StandIn) and each.address in world.stand_ins
        ),
        None,
    )
    if failure.error == "DeclaredProgramIdMismatch":
        hint = 'the program was built for another address; leave out --program-id, or set [program] id = "..."'
    elif failure.error.startswith(_UNKNOWN_TAG):
        hint = (
            "the binary may not have this instruction, or not with these arguments; check that the IDL is of this build"
        )
    elif stand_in:
        hint = f'load the real callee: [[programs]] id = "{base58(stand_in)}", path = "callee.so"'
    elif account and (
        isinstance(source, Literal) or (isinstance(source, Blank) and source.owner != Literal(world.program_id))
    ):
        hint = f'load {account} from a cluster: [[accounts]] path = "{account}.json" (solana account --output json)'
    elif account:
        hint = f'in fuzz.py, make the account and name it: ctx.hint("{call.name}", accounts={{"{account}": ...}})'
    else:
        argument = next(iter(scope.plan.instruction.args.fields), None)
        fix = f'ctx.hint("{call.name}", {argument.name}=...)' if argument else 'ctx.call("...")'
        hint = f"in fuzz.py, set up the state or fix the arguments that it needs: {fix}"
    return {"error": failure.error, "account": account and printable(account), "hint": printable(hint)}
