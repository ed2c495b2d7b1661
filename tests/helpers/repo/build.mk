TEST_PROGRAMS += $(BUILD)/tests/kill-at.so

# Without sanitizers: it is loaded before their runtime.
$(BUILD)/tests/kill-at.so: tests/helpers/repo/kill-at.c
	@mkdir -p $(@D)
	$(CC) -std=gnu11 $(DEFINES) $(WARNINGS) -O2 -shared -fPIC -o $@ $<

TEST_PROGRAMS += $(BUILD)/tests/late-threads.so
$(BUILD)/tests/late-threads.so: tests/helpers/repo/late-threads.c
	@mkdir -p $(@D)
	$(CC) -std=gnu11 $(DEFINES) $(WARNINGS) -O2 -shared -fPIC -o $@ $< \
		$(shell pkg-config --cflags --libs glib-2.0 libcrypto)
