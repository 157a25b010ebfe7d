# The libFuzzer targets that scripts/fuzz runs. Only the sources that a target needs are compiled
# for it; the linker finds those, in the ordinary build.

FUZZERS := $(patsubst tests/fuzz/%.c,$(OUT)/fuzz/%,$(wildcard tests/fuzz/*.c))
FUZZ_FLAGS = -O1 -gline-tables-only -fsanitize=address,undefined -fno-sanitize-recover=all

$(FUZZERS:=.needs): $(OUT)/fuzz/%.needs: $(OUT)/obj/tests/fuzz/%.o $(OUT)/libtests.a
	$(Q)mkdir -p $(@D) && $(CC) -r -nostdlib -Wl,-t,-t -o $@.o $^ >$@.trace
	$(Q)grep -o '$(OUT)/[^ ()]*\.o' $@.trace | sort -u | sed 's|^$(OUT)/obj/|$(OUT)/fuzz/obj/|' >$@

# It depends on the ordinary object, which depends on the headers.
$(OUT)/fuzz/obj/%.o: $(OUT)/obj/%.o
	$(call say,CC,$*.c)
	$(Q)mkdir -p $(@D) && $(CLANG) $(ALL_CPPFLAGS) $(FUZZ_FLAGS) -fsanitize=fuzzer-no-link -c -o $@ $*.c

# `make fuzzers FUZZ="NAME..."`. A second make reads the lists that the first has written.
.PHONY: fuzzers
fuzzers: $(FUZZ:%=$(OUT)/fuzz/%.needs)
	$(Q)$(MAKE) $(FUZZ:%=$(OUT)/fuzz/%)

$(foreach fuzzer,$(filter $(FUZZERS),$(MAKECMDGOALS)),$(eval $(fuzzer): $(shell cat $(fuzzer).needs)))
$(FUZZERS):
	$(call say,LINK,$@)
	$(Q)$(CLANG) $(FUZZ_FLAGS) -fsanitize=fuzzer -Wl,--as-needed -o $@ $^ $(LIBRARIES)
