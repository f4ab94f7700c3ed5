"""The `praxis` command. Each subcommand is one file, which is imported only when it runs."""

import gc
from importlib import import_module
from typing import Any

import click

from praxis_fuzz import __version__
from praxis_fuzz.errors import InputError

COMMANDS = {
    "init": "Write praxis.toml and a starter fuzz.py for this workspace.",
    "fuzz": "Run a campaign.",
    "replay": "Rerun a finding, bundle or crash file.",
    "test": "Run the @invariant_test functions through pytest.",
    "export-test": "Write a finding as a stand-alone regression test.",
    "corpus": "Check, show, minimize, export or import a corpus.",
    "check": "Run the check pack on an IDL, and on its binary if there is one.",
    "profile": "Profile compute units, or compare them with a baseline.",
    "coverage": "Show the branch, function and line coverage of the corpus.",
    "diff": "Show where two builds behave differently on the corpus.",
    "report": "Write the pre-audit report.",
    "ci": "Check, fuzz, profile and report in one bounded run.",
    "dashboard": "Show runs, findings, coverage and the profile in a browser.",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        name = cmd_name.replace("-", "_")
        return getattr(import_module(f"{__name__}.{name}"), name) if cmd_name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        gc.set_threshold(50_000)  # at the default, collecting takes a tenth of the start-up and frees nothing
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly
        except KeyboardInterrupt:
            ctx.exit(130)  # click's own 1 would mean a finding
        except (InputError, OSError) as error:
            from praxis_fuzz.text import printable

            click.echo(f"error: {printable(str(error))}", err=True)
            ctx.exit(2)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="praxis")
def main() -> None:
    """Fuzz, profile and check a compiled Solana program."""
