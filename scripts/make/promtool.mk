# promtool judges the daemon's metrics in the tests. Debian 12 ships it only with the Prometheus
# server, which would start if it were installed, so the package is just unpacked.

test-tools: $(if $(shell command -v promtool),,build/tests/tools/promtool)

build/tests/tools/promtool:
	$(call say,FETCH,$@)
	$(Q)rm -rf $@.parts && mkdir -p $@.parts && cd $@.parts && \
		apt-get download -qq -o APT::Sandbox::User="$$(id -un)" \
			"$$(apt-cache pkgnames promtool | grep -x promtool || echo prometheus)" && \
		dpkg-deb --fsys-tarfile prom*.deb | tar -x ./usr/bin/promtool
	$(Q)mv $@.parts/usr/bin/promtool $@ && rm -r $@.parts
