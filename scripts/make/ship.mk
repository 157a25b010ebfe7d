# make manual     man pages and shell completions, into build/manual; `make install` installs them
# make deb        build/profagg_VERSION_ARCH.deb

MANUAL_SOURCES := $(wildcard scripts/manual/*.c)
SHARE = $(DESTDIR)$(PREFIX)/share
# Debian's zsh looks in vendor-completions under /usr, and every zsh in site-functions elsewhere.
ZSH_COMPLETIONS ?= $(if $(filter /usr,$(PREFIX)),vendor-completions,site-functions)

.PHONY: manual install-manual uninstall-manual deb

ifeq ($(MACHINE),$(shell uname -m))
MANUAL := $(OUT)/manual
all: manual
manual: $(MANUAL)/profagg.bash

$(OUT)/generate-manual: $(MANUAL_SOURCES:%.c=$(OUT)/obj/%.o) $(filter-out %/cli/main.o,$(OBJECTS))
	$(call say,LINK,$@)
	$(Q)$(CC) $(ALL_LDFLAGS) -o $@ $^ $(LIBRARIES) $(LDLIBS)

$(MANUAL)/profagg.bash: $(OUT)/generate-manual scripts/manual/complete.bash
	$(call say,MANUAL,$(@D))
	$(Q)rm -rf $(@D) && mkdir -p $(@D) && $< $(@D) && sed 1d scripts/manual/complete.bash >>$@
else
# The generator has to run here, so a cross build takes the manual from a native one.
MANUAL := $(OUT)/native/manual
manual:
	$(Q)env -i PATH="$$PATH" $(MAKE) OUT=$(OUT)/native VERSION=$(VERSION) manual
endif

install: install-manual
uninstall: uninstall-manual

install-manual: manual
	install -D -m 644 -t "$(SHARE)/man/man1" $(MANUAL)/*.1
	install -D -m 644 $(MANUAL)/profagg.bash "$(SHARE)/bash-completion/completions/profagg"
	install -D -m 644 $(MANUAL)/_profagg "$(SHARE)/zsh/$(ZSH_COMPLETIONS)/_profagg"

uninstall-manual:
	rm -f "$(SHARE)/man/man1/profagg.1" "$(SHARE)/man/man1/"profagg-*.1 \
		"$(SHARE)/bash-completion/completions/profagg" "$(SHARE)/zsh/$(ZSH_COMPLETIONS)/_profagg"

deb: $(OUT)/profagg manual
	$(Q)rm -rf $(OUT)/deb
	$(Q)$(MAKE) -s install DESTDIR=$(OUT)/deb/debian/profagg PREFIX=/usr
	$(Q)scripts/debian/build $(OUT)/deb $(VERSION) $(TRIPLE) $(OUT)
