# omnivml on the modelled drivers. See docs/testing.md.
SIMULATION := --manifest-path tests/simulation/Cargo.toml --target-dir target/simulation
DRIVERS := --locked --manifest-path tests/drivers/Cargo.toml --target-dir target/drivers

.PHONY: drivers-server simulate simulate-faults simulation-lint
test clients: drivers-server
drivers-server:
	$(CARGO) build $(DRIVERS)

simulate:
	$(CARGO) test $(SIMULATION) -- --show-output

simulate-faults:
	CARGO=$(CARGO) $(PYTHON) tests/simulation/put_faults_back.py

simulation-lint:
	$(CARGO) fmt --check --manifest-path tests/drivers/Cargo.toml
	$(CARGO) fmt --check --manifest-path tests/simulation/Cargo.toml
	$(CARGO) clippy $(DRIVERS) -- -D warnings
	$(CARGO) clippy $(SIMULATION) --all-targets -- -D warnings
