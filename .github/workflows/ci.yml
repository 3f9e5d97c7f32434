name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # some tests run the first release, from the history
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: requirements.lock
      - uses: actions/setup-dotnet@v4
        env:
          # A folder of its own, or the newer SDKs of the runner's image would be used.
          DOTNET_INSTALL_DIR: ${{ runner.temp }}/dotnet
        with:
          dotnet-version: 8.0.x
      - run: make install
      - name: Restore TensorFlow.NET and TensorFlow.Keras
        run: make bindings
      - name: Lint, regenerate, test and gate
        env:
          # Ubuntu 24.04 lets only the packaged Chrome start its sandbox.
          GRADGAP_CHROMIUM: google-chrome
          # A missing binding, Keras, HDF5 or browser is a failure here, not a skip.
          GRADGAP_STRICT: "1"
        run: .ci/run
      - name: Run with oneDNN off and on
        run: make onednn

  lock:
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: pipx install uv
      - run: sh scripts/check_lock.sh

  platforms:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-2022, macos-15, macos-15-intel]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: requirements.lock
      - uses: actions/setup-dotnet@v4
        env:
          DOTNET_INSTALL_DIR: ${{ runner.temp }}/dotnet
        with:
          dotnet-version: 8.0.x
      - if: runner.os == 'Windows'
        run: choco install make --no-progress
      - run: make install PYTHON=python
      - name: Build the libraries as a user does
        run: dotnet build output_cs/GradGap.Keras
      - name: Write files
        run: make test ARGS="tests/test_transaction.py tests/csharp/test_output.py tests/cli/test_generate.py"
      - name: Compare a tenth of the gradients with Python
        run: make parity ARGS="--shard 1/10 --format github"
