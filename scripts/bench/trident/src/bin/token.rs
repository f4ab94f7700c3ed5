use bench_trident::harness;

bench_model::token_actions!(harness);
