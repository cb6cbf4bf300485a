# Needs root, ../shared and the Debian packages that .ci/steps/containers names.
.PHONY: containers
containers: all $(VENV)/installed
	$(VENV)/bin/pip install --quiet --requirement python_tests/heavy/containers/requirements.txt
	$(VENV)/bin/pytest python_tests/heavy/containers
