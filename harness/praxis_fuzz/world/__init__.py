"""Actors, mints, price feeds, the attacker's program, and the state of the chain."""
