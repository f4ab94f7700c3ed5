"""Reading praxis.toml."""

import re
import tomllib
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from praxis_fuzz.config.schema import Config, first_problem
from praxis_fuzz.errors import InputError
from praxis_fuzz.files import MEGABYTE, read_file
from praxis_fuzz.text import printable

MAX_TOML_SIZE = MEGABYTE
MAX_DOTS_IN_LINE = 200  # tomllib takes quadratic time and memory in the parts of a dotted key


def load_config(path: Path) -> Config:
    return parse_config(read_file(path, MAX_TOML_SIZE), path)


def parse_config(content: bytes, path: Path) -> Config:
    """`path` names the file in errors, and its folder is where relative paths start."""
    tables = parse_toml(content, path)
    if any(key.strip().lower() == "source" for key in tables):
        raise InputError(f"{path}: unknown key 'source'")
    source = path.absolute()
    try:
        return Config.model_validate({**tables, "source": source}, context={"folder": source.parent})
    except ValidationError as error:
        raise InputError(f"{path}: {first_problem(error)}") from None


def parse_toml(content: bytes, path: Path) -> dict[str, Any]:
    try:
        text = content.decode("utf-8-sig")
        for number, line in enumerate(text.split("\n"), 1):
            if len(re.findall(r"\.+", line)) > MAX_DOTS_IN_LINE:
                raise InputError(f"{path}: line {number} has more than the limit of {MAX_DOTS_IN_LINE} dots")
        return tomllib.loads(text)
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text (byte {error.start}); save it as UTF-8") from None
    except ValueError as error:
        raise InputError(f"{path}: not valid TOML: {printable(str(error)[:200])}") from None
    except RecursionError:
        raise InputError(f"{path}: the TOML is nested too deeply") from None
