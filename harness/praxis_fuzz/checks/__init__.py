"""Oracles, which prove harm, and the check pack, which names it."""
