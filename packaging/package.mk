# `make install` and `make package`. docs/install.md describes what they make.
PREFIX ?= /usr/local
VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)

# The processors to package for: by default this one, and any other that Rust has a library for.
HOST_ARCH := $(shell uname -m)
ARCHES ?= $(filter x86_64 aarch64,$(patsubst %-unknown-linux-gnu,%,\
	$(shell ls "$$(rustc --print sysroot)/lib/rustlib")))
# Whether to package for Windows: by default if MinGW is installed.
WITH_WINDOWS ?= $(if $(shell command -v x86_64-w64-mingw32-gcc),yes)
GLIBC := 2.17
PACKAGES := target/packages
STAGE := target/packaging
PACKAGING_TOOLS := $(STAGE)/venv/bin
DEBIAN_ARCH_x86_64 := amd64
DEBIAN_ARCH_aarch64 := arm64
# Files in the packages are dated by the commit, not by the build.
COMMIT_TIME = $(or $(SOURCE_DATE_EPOCH),$(shell git log -1 --format=%ct 2>/dev/null || date +%s))

.PHONY: install uninstall package package-check package-sources package-share package-windows FORCE

# Under sudo, cargo would be missing or would build everything again as root.
install: $(if $(SUDO_USER),,all)
	packaging/share.sh $(DIST)/bin/omnivml "$(DESTDIR)$(PREFIX)/share"
	packaging/install.sh $(DIST) "$(DESTDIR)" "$(PREFIX)" $(VERSION)

uninstall:
	cd "$(DESTDIR)$(PREFIX)" && rm -rf bin/omnivml lib/omnivml lib/pkgconfig/omnivml.pc share/doc/omnivml \
		share/man/man1/omnivml.1 share/bash-completion/completions/omnivml \
		share/fish/vendor_completions.d/omnivml.fish share/zsh/site-functions/_omnivml

package:
	rm -rf $(PACKAGES)
	mkdir -p $(PACKAGES)
	$(MAKE) package-sources $(foreach kind,tarball deb wheel,$(ARCHES:%=package-$(kind)-%))
	$(if $(WITH_WINDOWS),$(MAKE) package-windows PROFILE=release,@echo "No Windows packages: they need MinGW.")
	cd $(PACKAGES) && sha256sum -- * >SHA256SUMS

# What PyPI would refuse in the packages that `make package` has left. Nothing is uploaded.
package-check: $(STAGE)/venv/installed
	$(PACKAGING_TOOLS)/twine check --strict $(PACKAGES)/*.whl $(PACKAGES)/omnivml-$(VERSION).tar.gz

$(STAGE)/venv/installed: packaging/requirements.txt
	$(PYTHON) -m venv $(@D)
	$(PACKAGING_TOOLS)/pip install --quiet --requirement $<
	touch $@

package-sources: $(STAGE)/venv/installed
	$(PACKAGING_TOOLS)/hatchling build --target sdist --directory $(PACKAGES)
	$(CARGO) package --package omnivml --quiet --locked --allow-dirty --no-verify --target-dir $(STAGE)/build
	cp $(STAGE)/build/package/omnivml-$(VERSION).crate $(PACKAGES)

# Zig links against an old glibc, and for another processor, with no sysroot.
.PRECIOUS: $(STAGE)/%/dist
$(STAGE)/%/dist: $(STAGE)/venv/installed FORCE
	PATH="$(CURDIR)/$(PACKAGING_TOOLS):$$PATH" CARGO_TARGET_DIR=$(STAGE)/build \
		$(MAKE) all CARGO=cargo-zigbuild CARGO_FLAGS=--target=$*-unknown-linux-gnu.$(GLIBC) \
		PROFILE=release OUT=$(STAGE)/build/$*-unknown-linux-gnu/release DIST=$@

package-share: $(STAGE)/$(HOST_ARCH)/dist
	rm -rf $(STAGE)/share
	packaging/share.sh $</bin/omnivml $(STAGE)/share
	$(PYTHON) packaging/third_party.py >$(STAGE)/share/doc/omnivml/THIRD-PARTY.txt

package-tarball-%: NAME = omnivml-$(VERSION)-linux-$*
package-tarball-%: $(STAGE)/%/dist package-share
	rm -rf $(STAGE)/$*/$(NAME)
	install -d $(STAGE)/$*/$(NAME)/lib/pkgconfig
	cp -RP $</. $(STAGE)/share $(STAGE)/$*/$(NAME)
	sed 's|@TREE@|$${pcfiledir}/../..|; s|@VERSION@|$(VERSION)|' packaging/omnivml.pc.in \
		>$(STAGE)/$*/$(NAME)/lib/pkgconfig/omnivml.pc
	tar --create --gzip --file $(PACKAGES)/$(NAME).tar.gz --sort=name --mtime=@$(COMMIT_TIME) \
		--owner=0 --group=0 --numeric-owner --mode=go=rX --directory $(STAGE)/$* $(NAME)

package-deb-%: ROOT = $(STAGE)/$*/deb
package-deb-%: $(STAGE)/%/dist package-share
	rm -rf $(ROOT)
	install -d $(ROOT)/DEBIAN
	packaging/install.sh $< $(ROOT) /usr $(VERSION)
	# With this name taken, root's Python leaves no compiled files that dpkg would not remove.
	cd $(ROOT)/usr/lib/omnivml/python && touch __pycache__ _omnivml_hook/__pycache__
	cp -R $(STAGE)/share $(ROOT)/usr
	cd $(ROOT)/usr/share && gzip -9n man/man1/* && mv zsh/site-functions zsh/vendor-completions
	cat NOTICE.md LICENSE-MIT >$(ROOT)/usr/share/doc/omnivml/copyright
	sed "s|@VERSION@|$(subst -,~,$(VERSION))|; s|@ARCH@|$(DEBIAN_ARCH_$*)|; s|@GLIBC@|$(GLIBC)|; \
		s|@SIZE@|$$(du -sk --apparent-size $(ROOT) | cut -f1)|" packaging/control.in >$(ROOT)/DEBIAN/control
	cd $(ROOT) && find usr -type f | sort | xargs md5sum >DEBIAN/md5sums
	chmod -R go=rX $(ROOT)
	SOURCE_DATE_EPOCH=$(COMMIT_TIME) dpkg-deb --root-owner-group -Zxz --build $(ROOT) $(PACKAGES)

package-wheel-%: $(STAGE)/%/dist package-share
	WHEEL_TREE=$< WHEEL_PLATFORM=manylinux_$(subst .,_,$(GLIBC))_$* \
		WHEEL_NOTICES=$(STAGE)/share/doc/omnivml/THIRD-PARTY.txt \
		$(PACKAGING_TOOLS)/hatchling build --target wheel --directory $(PACKAGES)

# With an empty WINDOWS_BUILD, this takes what `make windows` last left. MinGW's start-up code is
# linked in, hence its notice.
WINDOWS_BUILD ?= windows
package-windows: $(WINDOWS_BUILD) $(STAGE)/venv/installed
	SOURCE_DATE_EPOCH=$(COMMIT_TIME) $(PACKAGING_TOOLS)/python packaging/package_windows.py $(PACKAGES) \
		--products $(WINDOWS_OUT) $(addprefix --notice=,$(wildcard /usr/share/doc/mingw-w64-common/copyright))
