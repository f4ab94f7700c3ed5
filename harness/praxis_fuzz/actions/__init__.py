"""From a record and its recipe to a transaction."""
