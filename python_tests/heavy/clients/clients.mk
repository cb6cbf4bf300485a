# Real programs on the recorded machines, which need ../shared. See docs/clients.md.
CLIENTS := target/clients
CLIENT_ENVIRONMENTS := main ray zeus legacy dashboard
UV := $(CLIENTS)/uv/bin/uv

.PHONY: clients clients-install clients-build clients-lock
clients: all clients-install clients-build
	$(CLIENTS)/main/bin/pytest python_tests/heavy/clients

prepare-downloads: clients-install
clients-install: $(UV) $(CLIENT_ENVIRONMENTS:%=$(CLIENTS)/%/installed) $(CLIENTS)/debian/installed $(CLIENTS)/conda/installed

prepare-builds: clients-build
clients-build:
	$(CARGO) build --locked --package omnivml-clients --target-dir $(CLIENTS)/cargo

clients-lock: $(UV)
	for name in $(CLIENT_ENVIRONMENTS); do \
		$(UV) pip compile --quiet --no-header --no-annotate --python-version 3.11 \
			--output-file python_tests/heavy/clients/requirements/$$name.txt python_tests/heavy/clients/requirements/$$name.in || exit; \
	done

# uv installs the Python clients, and is a client itself.
$(UV):
	$(PYTHON) -m venv $(CLIENTS)/uv
	$(CLIENTS)/uv/bin/pip install --quiet uv==0.13.15

# Ray gives its own processes 30 seconds to start, which compiling them on a busy machine exceeds.
$(CLIENTS)/ray/installed: SYNC_FLAGS := --compile-bytecode
$(CLIENTS)/%/installed: python_tests/heavy/clients/requirements/%.txt | $(UV)
	$(UV) venv --quiet --allow-existing --python $(PYTHON) $(@D)
	$(UV) pip sync --quiet $(SYNC_FLAGS) --python $(@D) $<
	touch $@

$(CLIENTS)/debian/installed: python_tests/heavy/clients/unpack-debian
	$< $(@D) 'nvtop=3.0.1-*' 'prometheus=2.42.0*' \
		'hwloc-nox=2.9.0-*' 'libhwloc15=2.9.0-*' 'libhwloc-contrib-plugins=2.9.0-*'
	touch $@

$(CLIENTS)/conda/installed:
	$(CONDA_CREATE) --prefix $(CURDIR)/$(@D) bottom=0.12.2
	touch $@

# Other projects' own tests, unmodified.
SUITES := target/suites
NVML_WRAPPER := $(SUITES)/crates/nvml-wrapper

.PHONY: suites-build
clients: $(SUITES)/python/installed suites-build

prepare-downloads: $(SUITES)/python/installed $(SUITES)/crates/installed
prepare-builds: suites-build

$(SUITES)/python/installed: python_tests/heavy/clients/requirements/suites.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --requirement $<
	touch $@

# The workspace's lock file pins the crate. Its tests are in its source.
$(SUITES)/crates/installed: Cargo.lock
	$(CARGO) vendor --quiet --locked $(@D) >/dev/null
	touch $@

suites-build: $(SUITES)/crates/installed
	$(CARGO) test --locked --lib --no-run --manifest-path $(NVML_WRAPPER)/Cargo.toml --target-dir $(SUITES)/cargo
