from praxis_fuzz.cli import main

main(prog_name="praxis")
