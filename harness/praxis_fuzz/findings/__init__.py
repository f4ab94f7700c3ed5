"""From an alarm to a shrunk, confirmed and stored finding."""
