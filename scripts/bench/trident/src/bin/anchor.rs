use bench_trident::harness;

bench_model::anchor_actions!(harness);
