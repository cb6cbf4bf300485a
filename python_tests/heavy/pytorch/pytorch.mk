# PyPI's PyTorch and its trainers beside our wheel, on the recorded machines. It takes 6 GB of disk.
PYTORCH := target/pytorch

.PHONY: pytorch pytorch-lock
pytorch: all $(PYTORCH)/venv/installed
	rm -rf $(PYTORCH)/wheel
	WHEEL_TREE=$(DIST) $(PYTORCH)/venv/bin/hatchling build --target wheel --directory $(PYTORCH)/wheel
	$(UV) pip install --quiet --reinstall --no-deps --python $(PYTORCH)/venv $(PYTORCH)/wheel/*.whl
	$(PYTORCH)/venv/bin/pytest --numprocesses=$(JOBS) --dist=worksteal python_tests/heavy/pytorch

pytorch-lock: $(UV)
	$(UV) pip compile --quiet --no-header --no-annotate --python-version 3.11 \
		--output-file python_tests/heavy/pytorch/requirements.txt python_tests/heavy/pytorch/requirements.in

prepare-downloads: $(PYTORCH)/venv/installed
$(PYTORCH)/venv/installed: python_tests/heavy/pytorch/requirements.txt | $(UV)
	$(UV) venv --quiet --allow-existing --python $(PYTHON) $(@D)
	$(UV) pip sync --quiet --python $(@D) $<
	touch $@
