FILE ?= samples/spill-above-restore.mir

.PHONY: run test

# Open a sample, or another input: make run FILE=path/to/test.mir
run:
	@scripts/ensure-llvm.sh run
	cargo run --release --locked -- "$(FILE)"

test:
	@scripts/ensure-llvm.sh test
	cargo test --locked
