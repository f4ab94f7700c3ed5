use bench_trident::harness;

bench_model::lending_actions!(harness);
