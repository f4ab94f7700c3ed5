use bench_crucible::harness;

bench_model::token_actions!(harness);
