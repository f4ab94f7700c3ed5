"""The benchmark of Praxis against its peers."""
