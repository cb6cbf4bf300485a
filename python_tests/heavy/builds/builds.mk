# Real CUDA builds under `omnivml run --build`, on a machine with no GPU and no driver.
BUILDS := target/builds

.PHONY: builds builds-install
builds: all builds-install clients-build
	$(BUILDS)/venv/bin/pytest --numprocesses=$(JOBS) --dist=worksteal python_tests/heavy/builds

prepare-downloads: builds-install
builds-install: $(BUILDS)/venv/installed $(BUILDS)/conda/installed target/pytorch/venv/installed

# PyPI's toolkit lacks two links that NVIDIA's installer makes.
$(BUILDS)/venv/installed: python_tests/heavy/builds/requirements.txt | target/clients/uv/bin/uv
	$(UV) venv --quiet --allow-existing --python $(PYTHON) $(@D)
	$(UV) pip sync --quiet --python $(@D) $<
	ln -sfnr $(@D)/lib/python3*/site-packages/nvidia/cu13 $(BUILDS)/cuda
	ln -sfn lib $(BUILDS)/cuda/lib64
	ln -sf libcudart.so.13 $(BUILDS)/cuda/lib/libcudart.so
	touch $@

# cuda-driver-dev holds only the toolkit's link stub.
$(BUILDS)/conda/installed:
	$(CONDA_CREATE) --prefix $(CURDIR)/$(@D) conda=26.7.3 cuda-driver-dev_linux-64=13.2.75
	touch $@
