# `make fuzz` runs each parser under libFuzzer for SECONDS. PARSERS narrows the list.
SECONDS ?= 120
PARSERS ?= $(shell sed -n 's/.* name: "\([a-z_]*\)",.*/\1/p' src/properties.rs)
CARGO_FUZZ ?= target/tools/bin/cargo-fuzz

target/tools/bin/cargo-fuzz:
	$(CARGO) install cargo-fuzz --locked --debug --root target/tools

# The parsers are safe code, so no sanitizer is needed, and without one stable Rust will do.
.PHONY: fuzz
fuzz: $(CARGO_FUZZ)
	$(CARGO_FUZZ) build --fuzz-dir tests/fuzz --sanitizer none --debug-assertions --target-dir target/fuzz \
		--features fuzzing,libfuzzer-sys/link_libfuzzer
	set -e; for parser in $(PARSERS); do \
		echo "== $$parser"; mkdir -p target/fuzz/corpus/$$parser; \
		PARSER=$$parser CORPUS=target/fuzz/corpus/$$parser target/fuzz/*/release/parser \
			target/fuzz/corpus/$$parser -artifact_prefix=target/fuzz/ \
			-max_total_time=$(SECONDS) -timeout=10 -verbosity=0 -print_final_stats=1; \
	done
