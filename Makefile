# `make` leaves the installable tree in target/dist. PROFILE=dev builds it quickly, unoptimised.
PROFILE ?= release
CARGO ?= cargo
PYTHON ?= python3
MICROMAMBA ?= micromamba
# How many Python tests run at a time.
JOBS ?= 2

OUT := $(or $(CARGO_TARGET_DIR),target)/$(patsubst dev,debug,$(PROFILE))
DIST := target/dist
VENV := target/venv
PYTEST := $(VENV)/bin/pytest --numprocesses=$(JOBS) --dist=worksteal
CONDA_CREATE := $(MICROMAMBA) create --yes --quiet --override-channels --channel conda-forge
# Everything that ships, without the copy of it that `cargo install` packs into omnivml.
PRODUCTS = --locked --profile $(PROFILE) $(CARGO_FLAGS) --no-default-features --features omnivml/smi,omnivml/cli
CBINDGEN_VERSION := 0.29.4
CBINDGEN ?= target/tools/bin/cbindgen

# Gives a tree the folder that `omnivml run` puts on PYTHONPATH.
install-hook = install -D -m 644 -t $(1)/python packaging/sitecustomize.py && \
	install -D -m 644 -t $(1)/python/_omnivml_hook packaging/python/_omnivml_hook/*.*

.PHONY: all demo test lint header docs interface check-generated check-windows clean

# Programs that have an old file mapped must not see it change, so it is replaced, not rewritten.
all:
	$(CARGO) build $(PRODUCTS)
	install -D $(OUT)/libnvidia_ml.so $(DIST)/lib/libnvidia-ml.so.1
	ln -sf libnvidia-ml.so.1 $(DIST)/lib/libnvidia-ml.so
	install -D $(OUT)/libcuda_query.so $(DIST)/lib/cuda-query/libcuda.so.1
	install -D -t $(DIST)/bin $(OUT)/nvidia-smi $(OUT)/omnivml
	install -D -m 644 include/nvml.h $(DIST)/include/nvml.h
	$(call install-hook,$(DIST))

$(VENV)/installed: python_tests/requirements.txt
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --requirement $<
	touch $@

demo: all $(VENV)/installed
	LD_LIBRARY_PATH=$(CURDIR)/$(DIST)/lib$${LD_LIBRARY_PATH:+:$$LD_LIBRARY_PATH} \
		PYTHONPATH=python_tests $(VENV)/bin/python tools/demo.py

test: all $(VENV)/installed
	$(CARGO) test --locked --workspace
	$(PYTEST)

$(VENV)/installed-lint: .ci/requirements.txt $(VENV)/installed
	$(VENV)/bin/pip install --quiet --requirement $<
	touch $@

lint: $(VENV)/installed-lint
	$(CARGO) fmt --check --all
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	git ls-files -z '*.py' ':!:*/test_*.py' ':!:*/conftest.py' | xargs -0 $(VENV)/bin/mypy
	$(VENV)/bin/mypy --platform win32 packaging/python/omnivml packaging/python/_omnivml_hook
	$(CARGO) clippy --locked --workspace --all-targets --all-features -- -D warnings
	RUSTDOCFLAGS="-D warnings" $(CARGO) doc --locked --no-deps --package omnivml --no-default-features

target/tools/bin/cbindgen:
	$(CARGO) install cbindgen --version $(CBINDGEN_VERSION) --locked --debug --root target/tools

header: $(CBINDGEN)
	$(CBINDGEN) --quiet --config cbindgen.toml --output include/nvml.h tools/header.rs

docs: all $(VENV)/installed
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

$(WINDOWS_TOOLS)/std/%/installed:
	$(CONDA_CREATE) --no-deps --prefix $(@D) rust-std-$(WINDOWS)=$*
	touch $@

.PHONY: windows
windows: $(WINDOWS_STD)/installed
	$(WINDOWS_CARGO) build --target $(WINDOWS) $(PRODUCTS)
	install -D $(WINDOWS_OUT)/nvidia_ml.dll $(WINDOWS_DIST)/bin/nvml.dll
	install -D -t $(WINDOWS_DIST)/bin $(WINDOWS_OUT)/nvidia-smi.exe $(WINDOWS_OUT)/omnivml.exe
	$(call install-hook,$(WINDOWS_DIST))

check-windows: $(WINDOWS_STD)/installed
	$(WINDOWS_CARGO) clippy --locked --target $(WINDOWS) -- -D warnings

# .ci/run makes these beside `make test`, and the included files add to them what their tests need.
# Nothing here may use apt's lock, $(VENV), $(DIST) or cargo's own folders in target.
.PHONY: prepare-downloads prepare-builds
prepare-downloads: $(WINDOWS_STD)/installed
prepare-builds: $(CBINDGEN)

clean:
	$(CARGO) clean

include $(wildcard packaging/*.mk python_tests/heavy/*/*.mk benches/*.mk tests/*/*.mk)
