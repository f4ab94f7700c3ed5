"""Build and run the peers' harnesses: Crucible, in its two modes, and Trident.

`model/` holds what a user of either tool writes by hand: accounts, actions and invariants.
`crucible/` and `trident/` hand those to each tool, whose own loop does the fuzzing.
"""

import json
import os
import shutil
import subprocess
import time
from pathlib import Path

from solders.litesvm import LiteSVM
from solders.pubkey import Pubkey

from .sample import Sample

HERE = Path(__file__).parent
TOKEN = "TokenkegQfeZyiNwAJbNbGKPFXCWuBvf9Ss623VQ5DA"
ASSOCIATED_TOKEN = "ATokenGPvbdGVxr1b2hvZbsiqW5xWH25efTNsLJA8knL"
UPGRADEABLE_LOADER = Pubkey.from_string("BPFLoaderUpgradeab1e11111111111111111111111")
PROGRAM_DATA_HEADER = 45

# Each tool's defaults: what `crucible run [--stateful]` passes on, and the flows in Trident's template.
PEERS = {
    "crucible-stateless": {"FUZZ_MAX_ACTIONS": "8"},
    "crucible-stateful": {"FUZZ_MAX_ACTIONS": "100", "FUZZ_STATEFUL": "1"},
    "trident": {"BENCH_FLOWS": "100"},
}

# Named by their `kind` in each example's praxis.toml.
PLANTED_BUGS: dict[str, tuple[str, ...]] = {
    "token": (),
    "anchor": (),
    "escrow": ("missing-signer", "missing-owner", "unchecked-address"),
    "maze": ("arithmetic",),
    "lending": ("invariant",),
}

# Crucible embeds other builds of the programs that a target calls, with other costs, so it is given ours.
# Trident keeps its own: its VM lacks `sol_get_sysvar`, without which our Token cannot initialize an account.
CALLEES = (TOKEN, ASSOCIATED_TOKEN)
CALLERS = {"anchor", "escrow", "lending"}


def build(work_dir: Path) -> None:
    """Compile every harness in release mode, under `work_dir`."""
    for tool in ("crucible", "trident"):
        target = work_dir.resolve() / "target" / tool
        subprocess.run(["cargo", "build", "--release", "--locked", "--target-dir", target], cwd=HERE / tool, check=True)


def embedded_elf(address: str) -> bytes:
    """Return the ELF of a program that solders' LiteSVM embeds."""
    svm = LiteSVM()
    account = svm.get_account(Pubkey.from_string(address))
    assert account is not None
    if account.owner != UPGRADEABLE_LOADER:
        return account.data
    program_data = svm.get_account(Pubkey(account.data[4:]))
    assert program_data is not None
    return program_data.data[PROGRAM_DATA_HEADER:]


def run_peer(
    peer: str, program_name: str, program_dir_or_so: Path | None, seed: int, seconds: float, work_dir: Path
) -> Sample:
    """Fuzz one program on one thread for `seconds`, with a harness that `build(work_dir)` compiled.

    The program's address comes from the `program-id` or `idl.json` beside it. `token` needs no path.
    """
    work_dir = work_dir.resolve()
    run_dir = work_dir / "runs" / f"{peer}-{program_name}-{seed}"
    binary = work_dir / "target" / peer.partition("-")[0] / "release" / program_name
    shutil.rmtree(run_dir, ignore_errors=True)
    run_dir.mkdir(parents=True)
    (run_dir / "Trident.toml").touch()
    programs = _programs(peer, program_name, program_dir_or_so, run_dir)
    env = {
        **{name: value for name, value in os.environ.items() if not name.startswith(("FUZZ", "TRIDENT"))},
        **PEERS[peer],
        "BENCH_PROGRAMS": "\n".join(f"{address} {path}" for address, path in programs.items()),
        "BENCH_SECONDS": str(seconds),
        "BENCH_SEED": str(seed),
        "FUZZ_SEED": str(seed),
    }
    log, result = run_dir / "output.log", run_dir / "summary.json"
    with log.open("wb") as output:
        launched = time.time()
        subprocess.run([binary], cwd=run_dir, env=env, stdout=output, stderr=output, timeout=seconds + 120, check=False)
    if not result.exists():
        raise RuntimeError(f"{peer} stopped early on {program_name}: see {log}")
    summary = json.loads(result.read_text())
    return Sample(
        fuzzer=peer,
        program=program_name,
        seed=seed,
        transactions=summary["transactions"],
        successes=summary["successes"],
        sequences=summary["sequences"],
        seconds=summary["seconds"],
        startup_seconds=summary["started"] - launched,
        peak_rss_bytes=summary["peak_rss_kib"] * 1024,
        bugs=dict.fromkeys(PLANTED_BUGS[program_name]) | summary["bugs"],
        dump=run_dir / "transactions.jsonl",
    )


def _programs(peer: str, name: str, location: Path | None, run_dir: Path) -> dict[str, Path]:
    """Return the ELF to load at each address, the target first."""

    def extract(address: str) -> Path:
        path = run_dir / f"{address}.so"
        path.write_bytes(embedded_elf(address))
        return path

    if location is None:
        if name != "token":
            raise ValueError(f"{name} needs the path of its program")
        return {TOKEN: extract(TOKEN)}
    elf = (location / "program.so" if location.is_dir() else location).resolve()
    address = TOKEN if name == "token" else _address(elf.parent)
    callees = CALLEES if name in CALLERS and peer != "trident" else ()
    return {address: elf} | {callee: extract(callee) for callee in callees}


def _address(folder: Path) -> str:
    if (folder / "program-id").exists():
        return (folder / "program-id").read_text().strip()
    return str(json.loads((folder / "idl.json").read_text())["address"])
