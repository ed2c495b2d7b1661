PRELOADS := $(BUILD)/tests/kill-at.so $(BUILD)/tests/late-threads.so
TEST_PROGRAMS += $(PRELOADS)

$(BUILD)/tests/late-threads.so: PRELOAD_FLAGS = $(shell pkg-config --cflags --libs glib-2.0 libcrypto)

# Without sanitizers: they are loaded before their runtime.
$(PRELOADS): $(BUILD)/tests/%.so: tests/helpers/repo/%.c
	@mkdir -p $(@D)
	$(CC) -std=gnu11 $(DEFINES) $(WARNINGS) -O2 -shared -fPIC -o $@ $< $(PRELOAD_FLAGS)
