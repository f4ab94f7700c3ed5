"""Praxis: a coverage-guided fuzzer, profiler and pre-audit tool for compiled Solana programs."""

__version__ = "0.1.0"
