# gpu-stack carries a gpu-doctor for each of ARCHITECTURES, and can serve only those. The one for
# another kind of machine is cross-compiled into build/ARCHITECTURE. A plain `make` leaves out one
# whose compiler is missing, and says so; one that ARCHITECTURES names must be built.

KNOWN_ARCHITECTURES := x86_64 aarch64
# `make test` and `make uninstall` start on machines that have no compiler.
NATIVE := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine 2>/dev/null || uname -m)))
FOREIGN := $(filter-out $(NATIVE),$(KNOWN_ARCHITECTURES))

CROSS_CC ?= $(FOREIGN)-linux-gnu-gcc
CROSS_STRIP ?= $(FOREIGN)-linux-gnu-strip
STRIP ?= strip
# CFLAGS and LDFLAGS may hold options that only this machine's compiler knows.
CROSS_CFLAGS ?= -O2 -g
CROSS_LDFLAGS ?=

CROSS_PACKAGES_x86_64 := gcc-x86-64-linux-gnu and libc6-dev-amd64-cross
CROSS_PACKAGES_aarch64 := gcc-aarch64-linux-gnu and libc6-dev-arm64-cross
CROSS_ADVICE = gpu-doctor for $(FOREIGN) needs $(CROSS_CC) with its C library (on Debian, $(CROSS_PACKAGES_$(FOREIGN)))
# The compiler prints a whole path only for a file that it has.
CAN_CROSS := $(filter /%,$(shell $(CROSS_CC) -print-file-name=crt1.o 2>/dev/null))

ARCHITECTURES ?= $(NATIVE) $(if $(CAN_CROSS),$(FOREIGN))
ifneq ($(filter-out $(KNOWN_ARCHITECTURES),$(or $(strip $(ARCHITECTURES)),none)),)
$(error ARCHITECTURES takes one or more of: $(KNOWN_ARCHITECTURES))
endif

doctor_for = $(if $(filter $(NATIVE),$1),build,build/$1)/gpu-doctor
strip_for = $(if $(filter $(NATIVE),$1),$(STRIP),$(CROSS_STRIP))

# Both builds read the PTX files, so they are made first.
build/$(FOREIGN)/gpu-doctor: $(PTX_FILES) FORCE
	$(if $(CAN_CROSS),,$(error $(CROSS_ADVICE)))
	@$(MAKE) --no-print-directory BUILD=$(@D) SANITIZE= SANITIZERS= CC='$(CROSS_CC)' \
		CFLAGS='$(CROSS_CFLAGS)' LDFLAGS='$(CROSS_LDFLAGS)' $@

# This file changes when ARCHITECTURES does.
build/architectures: FORCE
ifeq ($(origin ARCHITECTURES)$(CAN_CROSS),file)
	@echo "This gpu-stack will serve only $(NATIVE): $(CROSS_ADVICE)." >&2
endif
	@mkdir -p $(@D)
	@echo $(sort $(ARCHITECTURES)) | cmp -s - $@ || echo $(sort $(ARCHITECTURES)) >$@
