use bench_crucible::harness;

bench_model::maze_actions!(harness);
