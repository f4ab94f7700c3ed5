"""praxis.toml, and the files that it names."""

from praxis_fuzz.config.loader import load_config, parse_config
from praxis_fuzz.config.schema import Config

__all__ = ["Config", "load_config", "parse_config"]
