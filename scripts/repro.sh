#!/usr/bin/env bash
# Reproduce a crash file of an example: repro.sh TARGET FILE [-- -runs=1]
set -euo pipefail
if [ $# -lt 2 ]; then
  echo "usage: $0 TARGET FILE [-- -runs=1]" >&2
  exit 2
fi
root=$(cd "$(dirname "$0")/.." && pwd)
make --silent -C "$root" setup
exec "$root/.venv/bin/praxis" replay --config "$root/harness/targets/$1/praxis.toml" --out "$root/artifacts/$1" "${@:2}"
