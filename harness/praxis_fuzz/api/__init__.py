"""What harness files and tests use. The public names are those of `praxis_fuzz`."""
