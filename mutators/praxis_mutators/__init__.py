"""Structure-aware mutation of inputs made of 32-byte action records."""

from praxis_mutators.mutator import Mutator
from praxis_mutators.vocabulary import Shape, Vocabulary

__all__ = ["Mutator", "Shape", "Vocabulary"]
