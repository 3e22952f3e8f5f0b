.PHONY: run test bench accuracy picture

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

# Print the figures of docs/accuracy.md: make accuracy LLVM=path/to/llvm/test/CodeGen [ONLY=liveness,exec]
accuracy:
	@.ci/ensure-llvm.sh bench
	cargo bench --locked --bench accuracy -- $(if $(LLVM),--llvm "$(LLVM)") $(if $(ONLY),--only "$(ONLY)")

# Draw the README's picture again.
picture:
	@.ci/ensure-llvm.sh bench
	cargo bench --locked --bench picture -- docs/screen.svg 150x20 v samples/wrong-fold.mir
