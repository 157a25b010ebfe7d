# make check-gcc-versions   tests --format gcov against other GCCs, which micromamba installs
# from conda-forge. It is too large a download for the default tests, and needs root to record.

GCC_VERSIONS ?= 11 16
GCC_PREFIX ?= $(abspath $(OUT))/gcc

.PHONY: check-gcc-versions

check-gcc-versions: $(OUT)/profagg $(GCC_VERSIONS:%=$(GCC_PREFIX)/gcc-%/conda-meta/history)
	$(Q)for version in $(GCC_VERSIONS); do echo "# GCC $$version"; \
		OTHER_GCC=$(GCC_PREFIX)/gcc-$$version/bin/$(MACHINE)-conda-linux-gnu-gcc \
		PROFAGG=$(abspath $<) bats --print-output-on-failure tests/gcc || exit; done

$(GCC_PREFIX)/gcc-%/conda-meta/history:
	micromamba create -y -q -p $(GCC_PREFIX)/gcc-$* --override-channels -c conda-forge \
		gcc_impl_linux-$(if $(filter x86_64,$(MACHINE)),64,$(MACHINE))=$*
