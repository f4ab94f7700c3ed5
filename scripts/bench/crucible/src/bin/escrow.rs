use bench_crucible::harness;

bench_model::escrow_actions!(harness);
