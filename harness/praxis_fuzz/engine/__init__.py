"""Campaigns: the Atheris entry point, its feedback, and the supervisor of its workers."""
