"""Rebuild the example programs, the test programs and the attacker's program, byte for byte."""

import argparse
import json
import os
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from sbpf_linker import LinkError, link
from solders.pubkey import Pubkey

ROOT = Path(__file__).resolve().parent.parent
SDK = ROOT / "harness/targets/sdk"
ALSO_V3 = {"escrow", "vm_cases"}
# Later CPUs emit 32-bit arithmetic that sBPF sign-extends, with silently wrong results.
FLAGS = """
    -target bpfel-freestanding -mcpu=v2+allows_misaligned_mem_access -std=gnu23 -O2 -g -fdebug-compilation-dir=.
    -fno-builtin -fno-stack-protector -fno-sanitize=all -fno-strict-aliasing -fno-jump-tables
    -mllvm -bpf-stack-size=4096 -Wall -Wextra -Werror -Wno-address-of-packed-member -Wno-unused-const-variable
"""


@dataclass(frozen=True)
class Build:
    source: Path
    output: Path
    version: int = 0
    fixed: bool = False
    debug: bool = True


def builds() -> Iterator[Build]:
    attacker = ROOT / "harness/praxis_fuzz/world/attacker.c"
    yield Build(attacker, attacker.with_suffix(".so"), debug=False)
    for source in sorted([*ROOT.glob("harness/targets/*/program.c"), *ROOT.glob("tests/programs/*/program.c")]):
        yield Build(source, source.with_name("program.so"))
        if "FIXED" in source.read_text():
            yield Build(source, source.with_name("fixed.so"), fixed=True)
        if source.parent.name in ALSO_V3:
            yield Build(source, source.with_name("program-v3.so"), version=3)


def idl_definitions(path: Path) -> Iterator[str]:
    """An Anchor program's address and tags come from its IDL, so the two cannot drift apart."""
    idl = json.loads(path.read_text()) if path.exists() else {}
    if "address" not in idl:
        return
    words = struct.unpack("<4Q", bytes(Pubkey.from_string(idl["address"])))
    yield "-DPROGRAM_ID=" + ",".join(map(hex, words))
    for item in idl["instructions"] + idl["accounts"]:
        yield f"-DTAG_{item['name']}={int.from_bytes(item['discriminator'], 'little'):#x}"
    for item in idl["instructions"]:
        yield f'-DTITLE_{item["name"]}="{item["name"].title().replace("_", "")}"'


def compile_and_link(build: Build) -> bytes:
    # Every path is relative to the source's folder, which keeps the checkout's location out of the binary.
    folder = build.source.parent
    command = [sys.executable, "-m", "ziglang", "cc", *FLAGS.split(), f"-I{os.path.relpath(SDK, folder)}"]
    command += idl_definitions(folder / "idl.json")
    if build.fixed:
        command.append("-DFIXED")
    with tempfile.TemporaryDirectory() as scratch:
        object_file = Path(scratch, "program.o")
        # Zig's cache is keyed on relative paths, which many programs here share.
        environment = os.environ | {"ZIG_LOCAL_CACHE_DIR": scratch, "ZIG_GLOBAL_CACHE_DIR": scratch}
        command += ["-c", build.source.name, "-o", str(object_file)]
        subprocess.run(command, cwd=folder, env=environment, check=True)
        return link(object_file.read_bytes(), build.version, debug=build.debug)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="folders to build, such as escrow (default: all)")
    parser.add_argument("--check", action="store_true", help="compare with the files on disk and write nothing")
    options = parser.parse_args()
    chosen = [build for build in builds() if not options.names or build.source.parent.name in options.names]
    if unknown := set(options.names) - {build.source.parent.name for build in chosen}:
        parser.error(f"no such program: {', '.join(sorted(unknown))}")
    try:
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            binaries = list(pool.map(compile_and_link, chosen))
    except subprocess.CalledProcessError:
        return 2  # the compiler has said why
    except LinkError as error:
        print(f"cannot link: {error}", file=sys.stderr)
        return 2
    status = 0
    for build, binary in zip(chosen, binaries, strict=True):
        if build.output.exists() and build.output.read_bytes() == binary:
            continue
        if options.check:
            status = 1
        else:
            build.output.write_bytes(binary)
        print("differs:" if options.check else "wrote", build.output.relative_to(ROOT))
    return status


if __name__ == "__main__":
    sys.exit(main())
