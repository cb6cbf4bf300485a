# A tag vVERSION builds every package, attaches them to a draft release, and publishes to each
# registry that is set up as CONTRIBUTING.md says. A run started by hand on a branch publishes nothing.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/test.yml

  build:
    needs: test
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Check that the tag is the crate's version, and is in the changelog
        if: github.ref_type == 'tag'
        run: |
          grep -Fx "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
          grep -Fx "## ${GITHUB_REF_NAME#v}" CHANGELOG.md
      - name: Install the oldest supported Rust
        run: |
          rust=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
          rustup toolchain install "$rust" --profile minimal --target aarch64-unknown-linux-gnu
          rustup default "$rust"
      - run: make package ARCHES="x86_64 aarch64" WITH_WINDOWS=
      - run: make package-check
      - run: cargo publish --package omnivml --locked --dry-run
      - uses: actions/upload-artifact@v4
        with:
          name: packages-linux
          path: target/packages
          if-no-files-found: error

  try:
    needs: build
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    env:
      # The runners have no GPU.
      OMNIVML_GPUS: h100
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: packages-linux
      - name: The wheel
        run: |
          python3 -m venv environment
          environment/bin/pip install nvidia-ml-py ./*_"$(uname -m)".whl
          environment/bin/python -c 'import pynvml as n; n.nvmlInit(); assert n.nvmlDeviceGetCount() == 1'
      - name: The Debian package
        run: |
          sudo dpkg --install ./*_"$(dpkg --print-architecture)".deb
          omnivml run -- nvidia-smi -L
      - name: The tarball
        run: |
          tar -xf ./*-linux-"$(uname -m)".tar.gz --strip-components=1
          bin/omnivml run -- nvidia-smi -L

  # With Microsoft's linker. The other tests link with MinGW's start-up code, and run under Wine.
  windows:
    needs: test
    runs-on: windows-2025
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install the oldest supported Rust
        run: |
          rust=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
          rustup toolchain install "$rust" --profile minimal --no-self-update
          rustup default "$rust"
      - run: pip install --constraint packaging/requirements.txt hatchling twine
      - run: SOURCE_DATE_EPOCH=$(git log -1 --format=%ct) python packaging/package_windows.py packages
      - run: twine check --strict packages/*.whl
      - run: pip install nvidia-ml-py packages/*.whl
      - run: python python_tests/heavy/windows/smoke.py packages/*.zip
      - uses: actions/upload-artifact@v4
        with:
          name: packages-windows
          path: packages
          if-no-files-found: error

  draft:
    needs: [try, windows]
    if: github.ref_type == 'tag'
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v5
        with:
          pattern: packages-*
          merge-multiple: true
          path: packages
      - name: Add the Windows packages' checksums
        run: cd packages && sha256sum -- *-win_amd64.whl *.zip >>SHA256SUMS
      - name: Take the notes from the changelog
        run: awk -v version="${GITHUB_REF_NAME#v}" '/^## / { wanted = $2 == version; next } wanted' CHANGELOG.md >notes.md
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes-file notes.md packages/*
        env:
          GH_TOKEN: ${{ github.token }}

  # An upload cannot be taken back, so these two come last.
  pypi:
    needs: draft
    if: vars.PUBLISH_TO_PYPI == 'true'
    runs-on: ubuntu-24.04
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          pattern: packages-*
          merge-multiple: true
      - name: Choose the wheels and the sdist
        run: |
          mkdir dist
          mv ./*.whl "omnivml-${GITHUB_REF_NAME#v}.tar.gz" dist
      - uses: pypa/gh-action-pypi-publish@release/v1

  crates-io:
    needs: draft
    if: vars.PUBLISH_TO_CRATES_IO == 'true'
    runs-on: ubuntu-24.04
    environment: crates-io
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - id: auth
        uses: rust-lang/crates-io-auth-action@v1
      # The build job has verified the crate, so no dependency's build script runs beside the token.
      - run: cargo publish --package omnivml --locked --no-verify
        env:
          CARGO_REGISTRY_TOKEN: ${{ steps.auth.outputs.token }}
