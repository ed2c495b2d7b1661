TEST_PROGRAMS += $(BUILD)/tests/trace.so

# Without sanitizers: every program in a root loads it.
$(BUILD)/tests/trace.so: tests/helpers/moves/trace.c
	@mkdir -p $(@D)
	$(CC) -std=gnu11 $(DEFINES) $(WARNINGS) -U_FILE_OFFSET_BITS -U_FORTIFY_SOURCE -O2 -shared -fPIC \
		-o $@ $<
