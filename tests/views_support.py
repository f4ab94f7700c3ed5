"""Corpora and commands for the tests of the result views."""

import json

from click.testing import CliRunner

from praxis_fuzz.actions.recipe import name_id
from praxis_fuzz.cli import main
from praxis_fuzz.cli.options import Project
from praxis_fuzz.executor.executor import Executor
from praxis_mutators.record import ARGS_SIZE, Record, pack
from support import folder_of

MEASURED = folder_of("measured")


def run(*arguments, env=None):
    """Run a command in this process."""
    return CliRunner().invoke(main, list(map(str, arguments)), env=env, catch_exceptions=False)


def refused(result, *words):
    return result.exit_code == 2 and result.stderr.count("\n") == 1 and all(word in result.stderr for word in words)


def document(result):
    return json.loads(result.stdout)


def measured(out, build="program.so"):
    return Project(None, MEASURED / build, MEASURED / "idl.json", None, out, False)


def flags(project, out_flag="--out"):
    named = ["--config", project.config_file] if project.config_file else ["--program", project.program]
    return [*named, *(["--idl", project.idl] if project.idl else []), out_flag, project.out]


def call(target, name, n):
    """A record that calls an instruction of `measured` with this argument, whatever bytes stand for it."""
    executor = Executor(target)
    for number in range(1 << 16):
        raw = pack(Record(recipe=name_id(name), args=number.to_bytes(ARGS_SIZE, "little")))
        if executor.run(raw)[0].instructions[0].data[1] == n:
            return raw
    raise AssertionError(f"no record gives {name}({n})")


def with_calls(project, *calls):
    """Give the project a corpus of one input for each (name, n)."""
    for name, n in calls:
        project.store.corpus.add(call(project.target, name, n), [])
    return project
