# `make test-threads` runs tests that drive every kind of thread, under ThreadSanitizer.

ifeq ($(SANITIZE),threads)
WRAPPED := $(shell sed -n 's/^WRAP.[^,]*, \([a-z_]*\),.*/\1/p' tests/threads/glib-threads.c)
$(BUILD)/gpu-stack: $(BUILD)/obj/tests/threads/glib-threads.o
$(BUILD)/gpu-stack: private STACK_LIBS += $(WRAPPED:%=-Wl,--wrap=%)
endif

.PHONY: test-threads
test-threads:
	tests/install-packages.sh build test
	$(MAKE) -j$(JOBS) SANITIZE=threads build/threads/gpu-stack
	BUILD=$(abspath build/threads) tests/threads/run.sh
