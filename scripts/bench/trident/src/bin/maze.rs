use bench_trident::harness;

bench_model::maze_actions!(harness);
