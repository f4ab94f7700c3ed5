name: CI

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
      - run: bash .ci/run
      - name: Fuzz each example for longer
        if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
        run: for seeds in corpus/*/; do make fuzz TARGET="$(basename "$seeds")" TIME=180 ARGS="-seed=$GITHUB_RUN_NUMBER"; done
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: artifacts
          path: artifacts/
