# `make` builds build/gpu-stack and build/gpu-doctor. With SANITIZE=1 both go to build/sanitized,
# under ASan and UBSan. `make ARCHITECTURES=x86_64` builds a gpu-stack that serves only x86-64.

VERSION := 1.1.0
RELEASE_DATE := 2027-01-01

PREFIX ?= /usr/local
ZSH_FOLDER ?= share/zsh/site-functions

CFLAGS ?= -O2 -g
CXXFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Werror
# A plain char is unsigned on aarch64, unless the compiler is told otherwise.
DEFINES := -I. -fsigned-char -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DGS_VERSION='"$(VERSION)"'

ifeq ($(SANITIZE),threads)
BUILD := build/threads
SANITIZERS := -O1 -fsanitize=thread
else ifdef SANITIZE
BUILD := build/sanitized
SANITIZERS := -O1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
else
BUILD := build
endif

.PHONY: all man install uninstall dist clean FORCE
.DELETE_ON_ERROR:
.SECONDARY:

all: $(BUILD)/gpu-stack $(BUILD)/gpu-doctor

clean:
	rm -rf build

include builder/doctor/build.mk
include builder/architecture/build.mk
include builder/build.mk
include docs/man/build.mk
include tests/build.mk

man: $(MAN_PAGES)

# These hold VERSION or RELEASE_DATE.
$(patsubst %.c,$(BUILD)/obj/%.o,$(shell grep -rl --include='*.c' GS_VERSION builder repo)) $(MAN_PAGES): Makefile

SPACE := $() $()
INSTALLED = $(subst $(SPACE),\ ,$(DESTDIR)$(PREFIX))
MANUAL = $(INSTALLED)/share/doc/gpu-stack
UNITS := $(wildcard specs/server/*.service specs/server/*.timer)
SPECS = $(shell find specs -type f ! -name '*.pyc')
# Earlier releases had other pages, and these specs.
FORMER_SPECS := specs/ansible/roles/gpu_stack/tasks/install.yml
MANUAL_FILES = $(addprefix $(MANUAL)/,README.md docs/*.md docs/*.svg $(SPECS) $(FORMER_SPECS))

install: all man
	@rm -f $(MANUAL_FILES)
	install -D -t $(INSTALLED)/bin build/gpu-stack build/gpu-doctor
	install -D -m 644 -t $(INSTALLED)/share/man/man1 $(filter %.1,$(MAN_PAGES))
	install -D -m 644 -t $(INSTALLED)/share/man/man5 $(filter %.5,$(MAN_PAGES))
	install -D -m 644 -t $(MANUAL) README.md
	install -D -m 644 -t $(MANUAL)/docs $(wildcard docs/*.*)
	for program in gpu-stack gpu-doctor; do \
		install -D -m 644 specs/completion/bash.sh $(INSTALLED)/share/bash-completion/completions/$$program && \
		install -D -m 644 specs/completion/zsh $(INSTALLED)/$(ZSH_FOLDER)/_$$program || exit; \
	done
	install -D specs/server/export-modules.sh $(INSTALLED)/bin/gpu-stack-export-modules
	ln -sf gpu-stack.1 $(INSTALLED)/share/man/man1/gpu-stack-export-modules.1
	install -D -m 644 -t $(INSTALLED)/lib/systemd/system $(UNITS)
# The program carries its own specs. This copy is to read, and to take examples from.
	@for file in $(SPECS); do install -D -m 644 $$file $(MANUAL)/$$file || exit; done

# Folders that other programs share stay, and so does any that holds a file of someone else's.
uninstall:
	rm -f $(addprefix $(INSTALLED)/, \
		bin/gpu-stack bin/gpu-doctor bin/gpu-stack-export-modules \
		$(foreach page,$(notdir $(MAN_PAGES)) gpu-stack-export-modules.1,share/man/man$(subst .,,$(suffix $(page)))/$(page)) \
		$(foreach program,gpu-stack gpu-doctor,share/bash-completion/completions/$(program) $(ZSH_FOLDER)/_$(program)) \
		$(addprefix lib/systemd/system/,$(notdir $(UNITS))))
	@rm -f $(MANUAL_FILES)
	test ! -d $(MANUAL) || find $(MANUAL) -type d -empty -delete

dist:
	@mkdir -p build
	git archive --prefix=gpu-stack-$(VERSION)/ -o build/gpu-stack-$(VERSION).tar.gz HEAD

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
