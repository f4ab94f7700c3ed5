use bench_crucible::harness;

bench_model::anchor_actions!(harness);
