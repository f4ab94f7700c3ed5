#!/usr/bin/env bash
# Each example needs MIN_CORPUS_FILES valid seed inputs, none of which triggers a finding.
set -euo pipefail
cd "$(dirname "$0")/.."
make --silent setup
status=0
for config in harness/targets/*/praxis.toml; do
  name=$(basename "$(dirname "$config")")
  printf '%s: ' "$name"
  .venv/bin/praxis corpus check --config "$config" --harmless --min-inputs "${MIN_CORPUS_FILES:-10}" "corpus/$name" || status=1
done
exit $status
