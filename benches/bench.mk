# The benchmarks. They need ../shared, micromamba and Debian's apt (for nvtop and the kernel).
# PARTS="start round" runs only those.
.PHONY: bench
bench: all $(VENV)/installed target/rocm/7.0.2/lib/librocm_smi64.so target/clients/debian/installed
	@PYTHONPATH=python_tests $(VENV)/bin/python -m benches.bench target/rocm/7.0.2 $(PARTS)

# The CPU time of `pip install .` at the last commit, against release 0.2.0. It takes minutes.
.PHONY: bench-install
bench-install:
	@$(PYTHON) benches/source_build.py d803abf HEAD
