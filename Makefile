# `make` leaves the installable tree in target/dist. PROFILE=dev builds it quickly, unoptimised.
PROFILE ?= release
CARGO ?= cargo
PYTHON ?= python3
MICROMAMBA ?= micromamba
# Link-time optimisation keeps the library small, but would repeat its work for each program.
PROGRAM_FLAGS ?= --config=profile.release.lto=false
# How many Python tests run at a time.
JOBS ?= 2

OUT := $(or $(CARGO_TARGET_DIR),target)/$(patsubst dev,debug,$(PROFILE))
DIST := target/dist
VENV := target/venv
PYTEST := $(VENV)/bin/pytest --numprocesses=$(JOBS) --dist=worksteal
CONDA_CREATE := $(MICROMAMBA) create --yes --quiet --override-channels --channel conda-forge
LIBCUDA := --manifest-path packaging/libcuda/Cargo.toml
LIBCUDA_FLAGS := $(LIBCUDA) --locked --profile query --target-dir $(or $(CARGO_TARGET_DIR),target)
CBINDGEN_VERSION := 0.29.4
CBINDGEN ?= target/tools/bin/cbindgen

.PHONY: all library libcuda programs demo test lint header docs interface check-generated check-windows clean
all: library libcuda programs

# Programs that have the old file mapped must not see it change, so it is replaced, not rewritten.
library:
	$(CARGO) rustc --locked --profile $(PROFILE) $(CARGO_FLAGS) --lib --crate-type cdylib --no-default-features --features abi
	install -D $(OUT)/libomnivml.so $(DIST)/lib/libnvidia-ml.so.1
	ln -sf libnvidia-ml.so.1 $(DIST)/lib/libnvidia-ml.so
	install -D -m 644 include/nvml.h $(DIST)/include/nvml.h

# What `omnivml run --build` offers where there is no CUDA driver. It is always optimised.
libcuda:
	$(CARGO) rustc $(LIBCUDA_FLAGS) $(CARGO_FLAGS) -- -Clink-arg=-Wl,-soname,libcuda.so.1
	install -D $(dir $(OUT))query/libcuda_query.so $(DIST)/lib/cuda-query/libcuda.so.1

programs:
	$(CARGO) build --locked --profile $(PROFILE) $(CARGO_FLAGS) $(PROGRAM_FLAGS) --bins --no-default-features --features smi,cli
	install -D -t $(DIST)/bin $(OUT)/nvidia-smi $(OUT)/omnivml

$(VENV)/installed: python_tests/requirements.txt
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --requirement $<
	touch $@

demo: all $(VENV)/installed
	LD_LIBRARY_PATH=$(CURDIR)/$(DIST)/lib$${LD_LIBRARY_PATH:+:$$LD_LIBRARY_PATH} \
		PYTHONPATH=python_tests $(VENV)/bin/python tools/demo.py

test: all $(VENV)/installed
	$(CARGO) test --locked --no-default-features --features smi,cli
	$(PYTEST)

$(VENV)/installed-lint: .ci/requirements.txt $(VENV)/installed
	$(VENV)/bin/pip install --quiet --requirement $<
	touch $@

lint: $(VENV)/installed-lint
	$(CARGO) fmt --check
	$(CARGO) fmt --check --manifest-path tests/fuzz/Cargo.toml
	$(CARGO) fmt --check $(LIBCUDA)
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	git ls-files -z '*.py' ':!:*/test_*.py' ':!:*/conftest.py' | xargs -0 $(VENV)/bin/mypy
	$(VENV)/bin/mypy --platform win32 packaging/python/omnivml
	$(CARGO) clippy --locked --all-targets --all-features -- -D warnings
	RUSTFLAGS="--cfg fuzzing" $(CARGO) clippy --manifest-path tests/fuzz/Cargo.toml --target-dir target/fuzz -- -D warnings
	$(CARGO) clippy $(LIBCUDA_FLAGS) -- -D warnings
	RUSTDOCFLAGS="-D warnings" $(CARGO) doc --locked --no-deps --no-default-features

target/tools/bin/cbindgen:
	$(CARGO) install cbindgen --version $(CBINDGEN_VERSION) --locked --debug --root target/tools

header: $(CBINDGEN)
	$(CBINDGEN) --quiet --config cbindgen.toml --output include/nvml.h tools/header.rs

docs: library $(VENV)/installed
	PYTHONPATH=python_tests $(VENV)/bin/python -m tools.functions_page > target/functions.md
	mv target/functions.md docs/functions.md

interface: all $(VENV)/installed
	PYTHONPATH=python_tests $(VENV)/bin/python -m tools.interface

check-generated: header docs
	git diff --exit-code --stat include docs/functions.md

# `make windows` cross-builds into target/dist-windows. It needs MinGW, and takes a standard library
# of exactly rustc's version from conda-forge. Checkouts can share WINDOWS_TOOLS.
WINDOWS := x86_64-pc-windows-msvc
export WINDOWS_TOOLS ?= $(CURDIR)/target/windows-tools
# Under sudo there may be no rustc, and `make install` needs none.
WINDOWS_STD := $(WINDOWS_TOOLS)/std/$(word 2,$(shell rustc --version 2>/dev/null))
WINDOWS_OUT := $(dir $(OUT))$(WINDOWS)/$(notdir $(OUT))
WINDOWS_DIST := target/dist-windows
WINDOWS_CARGO := CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_LINKER=$(CURDIR)/packaging/link-windows \
	CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS="--sysroot $(WINDOWS_STD) -Clinker-flavor=msvc" $(CARGO)
WINDOWS_FLAGS := --locked --target $(WINDOWS) --profile $(PROFILE) $(CARGO_FLAGS) --no-default-features

$(WINDOWS_TOOLS)/std/%/installed:
	$(CONDA_CREATE) --no-deps --prefix $(@D) rust-std-$(WINDOWS)=$*
	touch $@

.PHONY: windows windows-library windows-programs
windows: windows-library windows-programs

windows-library: $(WINDOWS_STD)/installed
	$(WINDOWS_CARGO) rustc $(WINDOWS_FLAGS) --lib --crate-type cdylib --features abi
	install -D $(WINDOWS_OUT)/omnivml.dll $(WINDOWS_DIST)/bin/nvml.dll

windows-programs: $(WINDOWS_STD)/installed
	$(WINDOWS_CARGO) build $(WINDOWS_FLAGS) $(PROGRAM_FLAGS) --bins --features smi,cli
	install -D -t $(WINDOWS_DIST)/bin $(WINDOWS_OUT)/nvidia-smi.exe $(WINDOWS_OUT)/omnivml.exe

check-windows: $(WINDOWS_STD)/installed
	$(WINDOWS_CARGO) clippy --locked --target $(WINDOWS) --lib --bins --all-features -- -D warnings

# .ci/run makes these beside `make test`, and the included files add to them what their tests need.
# Nothing here may use apt's lock, $(VENV), $(DIST) or cargo's own folders in target.
.PHONY: prepare-downloads prepare-builds
prepare-downloads: $(WINDOWS_STD)/installed
prepare-builds: $(CBINDGEN)

clean:
	$(CARGO) clean

include $(wildcard packaging/*.mk python_tests/heavy/*/*.mk benches/*.mk tests/*/*.mk)
