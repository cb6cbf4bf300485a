# Our readings against the vendors' own software. They need ../shared, and the Debian packages that
# .ci/steps/vendors names.
.PHONY: vendors check-kernel-headers check-perf

ROCM_SMI_LIBRARIES := $(patsubst %,target/rocm/%/lib/librocm_smi64.so,7.0.2 5.7.1)
HIP_INSTALLS := target/hip/hip-6.3.3/lib/libamdhip64.so.6 target/hip/venv/installed
AMDGPU_TOP := target/amdgpu_top/bin/amdgpu_top

vendors: all $(VENV)/installed $(ROCM_SMI_LIBRARIES) $(HIP_INSTALLS) $(AMDGPU_TOP)
	$(PYTEST) python_tests/heavy/vendors

# Intel's ioctl tests again, with the stand-in compiled from the kernel's headers. Debian 12's lack xe.
check-kernel-headers: all $(VENV)/installed target/kernel-headers/installed
	KERNEL_HEADERS=$(CURDIR)/target/kernel-headers/x86_64-conda-linux-gnu/sysroot/usr/include \
		$(PYTEST) python_tests/gpus/intel/test_intel_memory.py

# The perf call on the running kernel, which needs root.
check-perf:
	$(CARGO) test --locked --workspace --lib -- --ignored

prepare-downloads: $(ROCM_SMI_LIBRARIES) $(HIP_INSTALLS) target/kernel-headers/installed
prepare-builds: $(AMDGPU_TOP)

target/rocm/%/lib/librocm_smi64.so:
	$(CONDA_CREATE) --prefix $(CURDIR)/target/rocm/$* rocm-smi=$*

target/hip/hip-6.3.3/lib/libamdhip64.so.6:
	$(CONDA_CREATE) --prefix $(CURDIR)/target/hip/hip-6.3.3 hip-runtime-amd=6.3.3 libdrm=2.4.129

target/hip/venv/installed: python_tests/heavy/vendors/requirements.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --requirement $<
	touch $@

# No distribution that CI reaches packages it.
$(AMDGPU_TOP):
	$(CARGO) install --quiet amdgpu_top --version 0.11.5 --locked --debug --root target/amdgpu_top \
		--no-default-features --features libdrm_dynamic_loading

target/kernel-headers/installed:
	$(CONDA_CREATE) --no-deps --prefix $(CURDIR)/$(@D) kernel-headers_linux-64=6.12.0
	touch $@
