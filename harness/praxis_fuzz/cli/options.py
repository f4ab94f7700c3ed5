"""The options that name a target, shared by the commands. Heavy imports wait, so that --help is quick."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from praxis_fuzz.errors import InputError

if TYPE_CHECKING:
    from rich.console import Console

    from praxis_fuzz.config import Config
    from praxis_fuzz.executor.target import Target
    from praxis_fuzz.findings.store import Store

PATH = click.Path(path_type=Path)
DEFAULT_CONFIG = Path("praxis.toml")
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document on standard output.")


class Integer(click.ParamType):
    """A whole number from 0 up, also as 0xDEADBEEF or 50_000."""

    name = "integer"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        text = str(value).strip().lower()
        try:
            number = int(text, 16 if text.startswith("0x") else 10)
        except ValueError:
            self.fail(f"{value!r} is not a whole number", param, ctx)
        return number if 0 <= number < 2**64 else self.fail(f"{value!r} is out of range", param, ctx)


@dataclass
class Project:
    """What the command line named. Each part is loaded when it is first used."""

    config_file: Path | None
    program: Path | None
    idl: Path | None
    program_id: str | None
    out: Path
    forked: bool

    @cached_property
    def config(self) -> Config:
        from praxis_fuzz.config import Config, load_config

        given = Config.for_program(self.program, self.idl, self.program_id)
        if self.config_file or not (self.program or self.idl):
            if not self.config_file and not DEFAULT_CONFIG.exists():
                raise InputError(f"{DEFAULT_CONFIG}: not found; run `praxis init`, or give --program and --idl")
            config = load_config(self.config_file or DEFAULT_CONFIG)
            config.program = config.program.model_copy(update=given.program.model_dump(exclude_none=True))
            given = config
        if self.forked:
            given.backend.fuzz = "fork"
        return given

    @cached_property
    def target(self) -> Target:
        from praxis_fuzz.engine.loading import load_target

        target = load_target(self.config, self.out, warn)
        if self.config.program.harness:
            from praxis_fuzz.api.harness import apply_harness

            apply_harness(target, self.config.program.harness)
        return target

    @cached_property
    def store(self) -> Store:
        from praxis_fuzz.findings.store import Store

        return Store(self.out)


def project_options(out_flag: str = "--out") -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Give a command a `Project` as its first argument."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        @click.option("--config", "config_file", type=PATH, help="The configuration.  [default: ./praxis.toml]")
        @click.option("--program", type=PATH, help="A compiled program, in place of a configuration.")
        @click.option("--idl", type=PATH, help="Its IDL.")
        @click.option("--program-id", help="Its address, if neither the IDL nor the binary tells.")
        @click.option(
            out_flag, "folder", type=PATH, default=".praxis", show_default=True, help="The campaign's folder."
        )
        @click.option("--forked", is_flag=True, help="Start from the cluster state that [fork] names.")
        @wraps(command)
        def run(**options: Any) -> Any:
            named = [options.pop(name) for name in ("config_file", "program", "idl", "program_id", "folder", "forked")]
            return command(Project(*named), **options)

        return run

    return decorate


def warn(message: str) -> None:
    from praxis_fuzz.text import printable

    click.echo(f"warning: {printable(message)}", err=True)


def console(as_json: bool = False) -> Console:
    """With --json, standard output is kept for the document."""
    from rich.console import Console

    made = Console(stderr=as_json, highlight=False, markup=False, emoji=False)
    if not made.is_terminal:
        made.width = 160
    return made
