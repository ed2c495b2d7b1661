# BENCH chooses parts of tests/bench/run.sh: make bench BENCH="cuda9 indexing"

$(BUILD)/tests/floor: $(BUILD)/obj/tests/bench/floor.o
	@mkdir -p $(@D)
	$(CC) $(SANITIZERS) $(LDFLAGS) -o $@ $^ -lisal -llzma -lzstd -lcrypto

.PHONY: bench
bench:
	tests/install-packages.sh build test real bench
	$(MAKE) -j$(JOBS) all $(BUILD)/tests/floor
	BUILD=$(abspath $(BUILD)) tests/bench/run.sh $(BENCH)
