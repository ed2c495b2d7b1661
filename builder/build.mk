# Builds gpu-stack from repo/cli and a static library, which the tests link too. The library holds
# the rest of builder/ and repo/, but of gpu-doctor only its COMPAT_OBJECTS.

DEPENDENCIES := builder/dependencies.tsv
STACK_MODULES := $(shell awk '$$1 == "library" { print $$2 }' $(DEPENDENCIES))
STACK_INCLUDES = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(STACK_MODULES)))
# Debian's createrepo_c.pc has an empty -L that swallows the library's name.
STACK_LIBS = $(shell pkg-config --libs $(filter-out createrepo_c,$(STACK_MODULES))) -lcreaterepo_c -lbz2 -lm
# With these, a call that the oldest GLib lacks does not compile.
OLDEST_GLIB := GLIB_VERSION_$(subst .,_,$(shell awk '$$2 == "glib-2.0" { print $$3 }' $(DEPENDENCIES)))
GLIB_LIMITS := -DGLIB_VERSION_MIN_REQUIRED=$(OLDEST_GLIB) -DGLIB_VERSION_MAX_ALLOWED=$(OLDEST_GLIB)
STACK_FLAGS = $(DEFINES) $(GLIB_LIMITS) $(STACK_INCLUDES)

STACK_SOURCES := $(sort $(shell find builder repo -path builder/doctor -prune -o \
	\( -name '*.c' -o -name '*.cc' \) -print))
STACK_OBJECTS := $(addprefix $(BUILD)/obj/,$(addsuffix .o,$(basename $(STACK_SOURCES))))
CLI_OBJECTS := $(filter $(BUILD)/obj/repo/cli/%,$(STACK_OBJECTS))

build/dependencies-checked: $(DEPENDENCIES) builder/check-dependencies.sh
	@CC='$(CC)' CLANG='$(CLANG)' MAKE_VERSION=$(MAKE_VERSION) builder/check-dependencies.sh $<
	@mkdir -p $(@D)
	@touch $@

# gpu-doctor can be built without the libraries.
$(filter-out $(DOCTOR_OBJECTS),$(STACK_OBJECTS)): | build/dependencies-checked

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) -std=gnu11 $(STACK_FLAGS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) $(SANITIZERS) -MMD -MP -c -o $@ $<

$(BUILD)/obj/%.o: %.cc
	@mkdir -p $(@D)
	$(CXX) -std=c++17 $(STACK_FLAGS) $(WARNINGS) $(CPPFLAGS) $(CXXFLAGS) $(SANITIZERS) -MMD -MP -c -o $@ $<

$(BUILD)/libgpu-stack.a: $(filter-out $(CLI_OBJECTS),$(STACK_OBJECTS)) $(COMPAT_OBJECTS)
	rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/gpu-stack: $(CLI_OBJECTS) $(BUILD)/libgpu-stack.a
	$(CXX) $(SANITIZERS) $(LDFLAGS) -Wl,--as-needed -o $@ $^ $(STACK_LIBS)

# gpu-stack carries specs/ and what it ships to clients, so it runs from anywhere. The folders are
# prerequisites so that deleting a file counts as a change.
KERNEL_SOURCES := $(wildcard builder/doctor/kernels/*)
build/specs.tar: $(shell find specs) LICENSE $(KERNEL_SOURCES) build/man/gpu-doctor.1 \
		build/architectures $(foreach each,$(ARCHITECTURES),$(call doctor_for,$(each)))
	rm -rf build/specs
	cp -R specs build/specs
	mkdir -p $(addprefix build/specs/built/,kernels $(ARCHITECTURES))
	$(foreach each,$(ARCHITECTURES),$(call strip_for,$(each)) \
		-o build/specs/built/$(each)/gpu-doctor $(call doctor_for,$(each)) &&) true
# Labs' recipes know the x86-64 one by this name.
	$(if $(filter x86_64,$(ARCHITECTURES)),cp build/specs/built/x86_64/gpu-doctor build/specs/built)
	gzip -9n <build/man/gpu-doctor.1 >build/specs/built/gpu-doctor.1.gz
	cp $(KERNEL_SOURCES) build/specs/built/kernels
	cp LICENSE build/specs/built
	tar -C build/specs --sort=name --mtime=@0 --owner=0 --group=0 --numeric-owner \
		--mode=u=rwX,go=rX --exclude=__pycache__ -cf $@ .

$(BUILD)/obj/builder/base/specs.o: build/specs.tar

ifdef SANITIZE
# Clients get the ordinary gpu-doctor: they have no sanitizer runtime.
build/gpu-doctor: $(PTX_FILES) FORCE
	$(MAKE) SANITIZE= $@
endif
