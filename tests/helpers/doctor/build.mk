# These test programs link gpu-doctor's facts, rules and reports, without its commands.
EXAMINE_SOURCES := tests/helpers/doctor/examine.c $(filter-out %/portable.c,$(wildcard \
	$(foreach part,base compat facts migrate report rules,builder/doctor/$(part)/*.c)))

TEST_PROGRAMS += $(BUILD)/tests/garble-host
$(BUILD)/tests/garble-host: $(patsubst %.c,$(BUILD)/obj/%.o,tests/helpers/doctor/garble-host.c $(EXAMINE_SOURCES))
	@mkdir -p $(@D)
	$(CC) $(SANITIZERS) $(LDFLAGS) -o $@ $^

build/tests/fuzz-host: tests/helpers/doctor/fuzz-host.c $(EXAMINE_SOURCES)
	@mkdir -p $(@D)
	clang $(DOCTOR_FLAGS) -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -o $@ $^
