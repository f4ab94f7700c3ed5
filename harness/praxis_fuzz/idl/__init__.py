"""Four IDL dialects, loaded into one program model."""

from praxis_fuzz.idl.loader import load_idl, parse_idl
from praxis_fuzz.idl.model import Idl

__all__ = ["Idl", "load_idl", "parse_idl"]
