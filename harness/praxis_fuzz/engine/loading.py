"""From a configuration to a target that is ready to run."""

from collections.abc import Callable
from pathlib import Path

from praxis_fuzz.checks.court import KINDS
from praxis_fuzz.checks.pack import select_checks
from praxis_fuzz.config import Config
from praxis_fuzz.errors import InputError, unknown
from praxis_fuzz.executor.target import Chain, Target, load_chain
from praxis_fuzz.solver.identity import declared_id
from praxis_fuzz.svm.fork import load_fork
from praxis_fuzz.svm.litesvm import built_in_account
from praxis_fuzz.svm.protocol import Account, Clock
from praxis_fuzz.text import base58


def load_target(config: Config, out: Path, warn: Callable[[str], None] = lambda _: None) -> Target:
    check_names(config)
    chain = load_chain(config)
    if config.backend.fuzz == "fork":
        chain = _with_fork(chain, config, out, warn)
    elif config.backend.fuzz == "isolated" and config.backend.default != "isolated":
        warn("campaigns run whole transactions on the litesvm backend, not on the isolated one")
    target = Target(config, chain=chain)
    if config.program.id is None and (declared := declared_id(target)):
        target.deploy(declared)
    for note in target.idl.notes:
        warn(f"{config.program.idl}: {note}")
    return target


def check_names(config: Config) -> None:
    """The names in a configuration that only the upper layers know."""
    try:
        select_checks(config.checks.enabled)
        select_checks([known.check for known in config.known if known.check])
        for known in config.known:
            if known.kind.lower() not in KINDS:
                raise InputError(unknown("kind", known.kind, KINDS))
    except InputError as error:
        raise InputError(f"{config.source or 'the configuration'}: {error}") from None


def _with_fork(chain: Chain, config: Config, out: Path, warn: Callable[[str], None]) -> Chain:
    """Local files take precedence over the cluster's state."""
    fork = load_fork(config, out)
    for address in fork.missing:
        warn(f"{base58(address)} does not exist on the cluster")
    accounts = {
        each.address: Account(each.lamports, each.data, each.owner)
        for each in fork.accounts
        if each.address not in fork.programs and not built_in_account(each.address)
    }
    return Chain(fork.programs | chain.programs, accounts | chain.accounts, Clock(fork.slot, fork.unix_timestamp))
