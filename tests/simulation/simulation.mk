# omnivml on the modelled drivers. See docs/testing.md.
.PHONY: drivers-server simulate simulate-faults
test clients: drivers-server
drivers-server:
	$(CARGO) build --locked --package drivers --target-dir target

simulate:
	$(CARGO) test --locked --workspace --test sequences -- --show-output

simulate-faults:
	CARGO=$(CARGO) $(PYTHON) tests/simulation/put_faults_back.py
