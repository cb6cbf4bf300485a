# The Windows build under Wine, with a real Windows Python.
# It needs wine, wine64, iproute2, MinGW and libze-dev.
WINE_INSTALLS := $(WINDOWS_TOOLS)/python/installed $(WINDOWS_TOOLS)/prefix/installed

$(WINDOWS_TOOLS)/python/installed:
	$(CONDA_CREATE) --platform win-64 --prefix $(@D) python=3.11.16
	touch $@

$(WINDOWS_TOOLS)/prefix/installed: | $(VENV)/installed
	PYTHONPATH=python_tests $(VENV)/bin/python -m testbed.wine
	touch $@

.PHONY: windows-test
windows-test: windows $(VENV)/installed $(WINE_INSTALLS)
	$(PYTEST) python_tests/heavy/windows

prepare-downloads: $(WINDOWS_TOOLS)/python/installed

# The Windows packages and their clients.
WINDOWS_WHEEL := target/windows-wheel

.PHONY: windows-test-packages
windows-test: windows-test-packages $(WINDOWS_WHEEL)/clients/installed
windows-test-packages: windows
	rm -rf $(WINDOWS_WHEEL)/packages
	$(MAKE) package-windows WINDOWS_BUILD= PACKAGES=$(WINDOWS_WHEEL)/packages

prepare-downloads: $(WINDOWS_WHEEL)/clients/installed
$(WINDOWS_WHEEL)/clients/installed: python_tests/heavy/windows/requirements.txt | $(STAGE)/venv/installed
	rm -rf $(@D)
	$(PACKAGING_TOOLS)/pip install --quiet --target $(@D) --no-deps --platform win_amd64 \
		--python-version 3.11 --requirement $<
	touch $@
