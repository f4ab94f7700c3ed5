use bench_trident::harness;

bench_model::escrow_actions!(harness);
