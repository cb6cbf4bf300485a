# Real packages with and without our wheel, on the recorded machines. See docs/clients.md.
WHEEL_SUITE := python_tests/heavy/wheel
# One environment has the packages. The other has only our wheel, and sees the first one's.
WITHOUT_WHEEL := target/clients/wheel
WITH_WHEEL := target/with-wheel
# Ignite needs this one. It has a folder apart, because it hides nvidia-ml-py's module.
OLD_PYNVML := pynvml==11.5.3

.PHONY: wheel-test wheel-lock with-wheel
wheel-test: with-wheel $(VENV)/installed target/rocm/7.0.2/lib/librocm_smi64.so
	$(PYTEST) --dist=loadgroup $(WHEEL_SUITE)

with-wheel: all $(WITHOUT_WHEEL)/installed
	$(UV) venv --quiet --clear --python $(PYTHON) $(WITH_WHEEL)
	WHEEL_TREE=$(DIST) $(WITHOUT_WHEEL)/bin/hatchling build --target wheel --directory $(WITH_WHEEL)
	$(UV) pip install --quiet --no-deps --python $(WITH_WHEEL) $(WITH_WHEEL)/*.whl
	realpath $(WITHOUT_WHEEL)/lib/*/site-packages >$$(realpath $(WITH_WHEEL)/lib/*/site-packages)/clients.pth

# With the versions of the PyTorch suite, uv links its gigabytes from the cache.
wheel-lock: $(UV)
	$(UV) pip compile --quiet --no-header --no-annotate --python-version 3.11 \
		--constraints python_tests/heavy/pytorch/requirements.txt \
		--output-file $(WHEEL_SUITE)/requirements.txt $(WHEEL_SUITE)/requirements.in

prepare-downloads: $(WITHOUT_WHEEL)/installed
$(WITHOUT_WHEEL)/installed: $(WHEEL_SUITE)/requirements.txt $(WHEEL_SUITE)/requirements-alone.txt | $(UV)
	$(UV) venv --quiet --allow-existing --python $(PYTHON) $(@D)
	$(UV) pip sync --quiet --python $(@D) $^
	$(UV) pip install --quiet --python $(@D) --target $(@D)/old/site-packages $(OLD_PYNVML)
	touch $@
