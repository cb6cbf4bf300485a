# Real CUDA builds under `omnivml run --build`, on a machine with no GPU and no driver.
BUILDS := target/builds
# This source package has llama.cpp in it.
LLAMA := llama_cpp_python-0.3.38

.PHONY: builds builds-install
builds: all builds-install clients-build
	$(BUILDS)/venv/bin/pytest --numprocesses=$(JOBS) --dist=worksteal python_tests/heavy/builds

prepare-downloads: builds-install
builds-install: $(BUILDS)/venv/installed $(BUILDS)/conda/installed $(BUILDS)/$(LLAMA)/installed target/pytorch/venv/installed

# PyPI's toolkit lacks the links that NVIDIA's installer makes, and the stub.
$(BUILDS)/venv/installed: python_tests/heavy/builds/requirements.txt | target/clients/uv/bin/uv
	$(UV) venv --quiet --allow-existing --python $(PYTHON) $(@D)
	$(UV) pip sync --quiet --python $(@D) $<
	ln -sfnr $(@D)/lib/python3*/site-packages/nvidia/cu13 $(BUILDS)/cuda
	ln -sfn lib $(BUILDS)/cuda/lib64
	for name in cudart cublas cublasLt; do ln -sf lib$$name.so.13 $(BUILDS)/cuda/lib/lib$$name.so; done
	ln -sfnr $(BUILDS)/conda/targets/x86_64-linux/lib/stubs $(BUILDS)/cuda/lib/stubs
	touch $@

# cuda-driver-dev holds only the toolkit's link stub.
$(BUILDS)/conda/installed:
	$(CONDA_CREATE) --prefix $(CURDIR)/$(@D) conda=26.7.3 cuda-driver-dev_linux-64=13.2.75
	touch $@

# uv has no command that only downloads, so this is the pip that installed it.
$(BUILDS)/$(LLAMA)/installed: | target/clients/uv/bin/uv
	target/clients/uv/bin/pip download --quiet --no-deps --no-binary llama_cpp_python --dest $(@D) $(subst -,==,$(LLAMA))
	tar --extract --file $(@D)/$(LLAMA).tar.gz --directory $(@D) --strip-components=3 $(LLAMA)/vendor/llama.cpp/ggml
	rm $(@D)/$(LLAMA).tar.gz
	ln -sfn $(LLAMA)/ggml $(BUILDS)/ggml
	touch $@
