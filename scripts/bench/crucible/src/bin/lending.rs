use bench_crucible::harness;

bench_model::lending_actions!(harness);
