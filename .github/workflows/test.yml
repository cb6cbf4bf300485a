# What can be checked with the repository alone. The tests that need the recordings skip here.
name: test

on:
  push:
    branches: ["**"]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  lint:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: make lint check-generated

  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install the tools without which tests would skip
        run: |
          sudo apt-get update -qq
          sudo apt-get install -qq --no-install-recommends libsocket-wrapper strace valgrind
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: make test

  # Microsoft's own linker, loader and gdi32.dll. The runner has a software adapter, and no GPU.
  windows:
    runs-on: windows-2025
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.14"
      - run: pip install . nvidia-ml-py
      - run: python python_tests/heavy/windows/smoke.py
      - name: cargo install
        run: |
          cargo install --locked --path . --root "$RUNNER_TEMP/cargo"
          "$RUNNER_TEMP/cargo/bin/omnivml" run --gpus h100 -- nvidia-smi -L | grep H100
