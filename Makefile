.PHONY: run test bench picture

# Open a sample, or another input: make run FILE=path/to/test.mir
run:
	@.ci/ensure-llvm.sh run
	cargo run --release --locked -- "$(or $(FILE),samples/spill-above-restore.mir)"

test:
	@.ci/ensure-llvm.sh test
	cargo test --locked

# Measure on generated input, or on your own: make bench FILE=path/to/test.ll
bench:
	@.ci/ensure-llvm.sh bench
	cargo bench --locked --bench bench -- $(if $(FILE),"$(FILE)")

picture:
	@.ci/ensure-llvm.sh bench
	cargo bench --locked --bench picture -- docs/screen.svg 150x30 "" samples/spill-above-restore.mir
