# `make package-test` builds every package for both processors, installs each outside the checkout
# and runs it. It needs root, ../shared and the Debian packages that .ci/steps/packages names.
.PHONY: package-test package-lint package-trees

# The oldest Rust that Cargo.toml allows builds them, which proves that claim.
OLDEST_RUST := $(shell sed -n 's/^rust-version = "\(.*\)"/\1.0/p' Cargo.toml)
WITH_PACKAGE_TOOLS := PATH="$(CURDIR)/$(STAGE)/conda/bin:$$PATH"

$(STAGE)/conda/installed:
	$(CONDA_CREATE) --prefix $(CURDIR)/$(@D) \
		rust=$(OLDEST_RUST) rust-std-aarch64-unknown-linux-gnu=$(OLDEST_RUST) \
		sysroot_linux-64=2.17 sysroot_linux-aarch64=2.17 \
		actionlint=1.7.12 cargo-deny=0.19.0 shellcheck=0.11.0
	touch $@

package-lint: $(STAGE)/conda/installed
	$(WITH_PACKAGE_TOOLS) actionlint
	$(WITH_PACKAGE_TOOLS) shellcheck packaging/*.sh .ci/run .ci/behind .ci/steps/* tests/kernel/run
	$(WITH_PACKAGE_TOOLS) cargo deny --locked check licenses bans sources

# The Windows packages take the build that the Wine tests run, which saves a second one.
package-test: all windows $(STAGE)/conda/installed
	$(WITH_PACKAGE_TOOLS) $(MAKE) package WINDOWS_BUILD=
	$(MAKE) package-check
	$(PACKAGING_TOOLS)/pip install --quiet --requirement python_tests/heavy/packages/requirements.txt
	$(WITH_PACKAGE_TOOLS) $(PACKAGING_TOOLS)/pytest --numprocesses=$(JOBS) --dist=loadfile --durations=5 python_tests/heavy/packages

# Link-time optimisation leaves a core idle, so CI builds these beside other work.
prepare-builds: package-trees
package-trees: $(STAGE)/conda/installed
	$(WITH_PACKAGE_TOOLS) $(MAKE) $(STAGE)/x86_64/dist $(STAGE)/aarch64/dist

prepare-downloads: $(STAGE)/conda/installed $(STAGE)/venv/installed
