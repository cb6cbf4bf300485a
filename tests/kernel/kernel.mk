# omnivml on the real amdgpu driver, in a virtual machine. See docs/testing.md.
# KERNEL is a series of Debian's kernels, such as 6.1, or `newest`. SCENES is given to tests/kernel/run.
KERNEL ?= 6.12

.PHONY: kernel-test kernel-install
kernel-test: all
	PYTHON=$(PYTHON) tests/kernel/run --kernel $(KERNEL) --dist $(DIST) --jobs $(JOBS) $(SCENES)

prepare-downloads: kernel-install
kernel-install:
	PYTHON=$(PYTHON) tests/kernel/run --kernel 6.12 --jobs 1 --prepare
	PYTHON=$(PYTHON) tests/kernel/run --kernel newest --jobs 1 --prepare
