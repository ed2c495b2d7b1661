# `make test`, `make test-real`, `make lint`, `make demo` and `make bench` first install what they
# need, then start make again so that pkg-config sees it.

JOBS := $(shell nproc)

UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(wildcard tests/unit/test-*.c))
UNIT_HELPERS := $(patsubst %.c,$(BUILD)/obj/%.o,$(filter-out tests/unit/test-%,$(wildcard tests/unit/*.c)))
# LONG=1 adds these, which each take minutes. They start first, so that none runs alone at the end.
LONG_TESTS := $(patsubst %,tests/e2e/test-%.sh,move-faults life-cycle)
TESTS := $(if $(LONG),$(LONG_TESTS)) $(UNIT_TESTS) $(filter-out $(LONG_TESTS),$(wildcard tests/e2e/test-*.sh))
# These test what runs in throwaway roots. Clients have no sanitizer runtime, so a sanitized run
# would only repeat them.
ROOT_TESTS := $(LONG_TESTS) $(patsubst %,tests/e2e/test-%.sh,nodes nvswitch fabric-services \
	driver-packages toolkit-packages default-cuda other-packagers $(addprefix client-,addons \
	architectures driver driver-only foreign hangs install prebuilt setup setup-releases))
ifdef SANITIZE
TESTS := $(filter-out $(ROOT_TESTS),$(TESTS))
endif
LEFT_OUT := $(filter-out $(TESTS),$(wildcard tests/e2e/test-*.sh))
CLIENT_TESTS := $(wildcard $(addprefix tests/e2e/test-,client-*.sh toolkit-packages.sh default-cuda.sh))
REAL_TESTS := $(wildcard tests/real/test-*.sh)

# Each fragment adds the programs that its tests need to TEST_PROGRAMS.
TEST_PROGRAMS := $(UNIT_TESTS) $(MAN_PAGES)
include $(wildcard tests/*/build.mk tests/helpers/*/build.mk)

$(BUILD)/tests/test-%: $(BUILD)/obj/tests/unit/test-%.o $(UNIT_HELPERS) $(BUILD)/libgpu-stack.a
	@mkdir -p $(@D)
	$(CXX) $(SANITIZERS) $(LDFLAGS) -Wl,--as-needed -o $@ $^ $(STACK_LIBS)

.PHONY: test-programs test test-client test-real lint lint-files
test-programs: all $(TEST_PROGRAMS)

test:
	tests/install-packages.sh build test
	$(MAKE) -j$(JOBS) test-programs
	$(if $(LEFT_OUT),@echo "Left to 'make test LONG=1': $(notdir $(LEFT_OUT))")
	BUILD=$(abspath $(BUILD)) tests/run-in-memory.sh $(TESTS)

# ROOT_TARBALL puts a distribution's image in the place of the Debian roots.
test-client:
	tests/install-packages.sh build test
	$(MAKE) -j$(JOBS) test-programs
	BUILD=$(abspath $(BUILD)) $(if $(ROOT_TARBALL),tests/run-on-tarball.sh "$(ROOT_TARBALL)",tests/run.sh) $(CLIENT_TESTS)

test-real:
	tests/install-packages.sh build test real
	$(MAKE) -j$(JOBS) test-programs
	BUILD=$(abspath $(BUILD)) tests/run.sh $(REAL_TESTS)

lint:
	tests/install-packages.sh build lint
	$(MAKE) -j$(JOBS) all
	$(MAKE) lint-files

# FILES narrows the check: make lint-files FILES="a.c b.sh"
lint-files:
	STACK_FLAGS='$(subst ','\'',$(STACK_FLAGS))' DOCTOR_FLAGS='$(subst ','\'',$(DOCTOR_FLAGS))' \
		tests/lint.sh $(FILES)
