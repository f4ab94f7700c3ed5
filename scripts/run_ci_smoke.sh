#!/usr/bin/env bash
# Check the seed corpora, then fuzz every example for a fixed number of runs.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/check_corpus.sh
exec .venv/bin/python scripts/smoke.py "-runs=${SMOKE_RUNS:-10000}" "-seed=${SMOKE_SEED:-1}"
