$(BUILD)/obj/builder/doctor/move/scripts.o: $(wildcard specs/scripts/parts/*.sh)
