"""Read, rewrite and write sBPF programs."""
