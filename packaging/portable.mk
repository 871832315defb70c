# make wheel        writes the wheel and the portable archive for this machine to $(DIST)
# make wheel-arm64  cross-builds them for aarch64
# Their two files are the objects of the ordinary build, linked with static libraries and against
# conda-forge's copy of an old glibc. A call that this glibc lacks therefore fails the link.
GLIBC := 2.28
DIST ?= $(BUILD)/dist
PORTABLE := $(BUILD)/portable
PORTABLE_FILES := $(PORTABLE)/trenddb.so $(PORTABLE)/trenddb
STATIC_LIBRARIES := $(BUILD)/static-libraries
# Where Debian's packages for the compiler's machine are.
DEBIAN_ROOT ?= /

MACHINE = $(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))
SYSROOT_PACKAGE = sysroot_linux-$(MACHINE:x86_64=64)=$(GLIBC)
SYSROOT = build/tools/sysroot-$(MACHINE)/$(MACHINE)-conda-linux-gnu/sysroot
# Without -B and -L, gcc would still look in the system's folders first.
OLD_GLIBC = --sysroot=$(abspath $(SYSROOT)) -B$(abspath $(SYSROOT))/usr/lib64 \
    -L$(abspath $(SYSROOT))/usr/lib64

.PHONY: wheel wheel-arm64 arm64-packages

$(STATIC_LIBRARIES)/complete: packaging/static-libraries packaging/libraries \
    | $(BUILD)/libraries-found
	@.ci/install-packages wheel
	@.ci/conda-package sysroot-$(MACHINE) $(SYSROOT_PACKAGE) >/dev/null
	@rm -rf $(@D)
	@packaging/static-libraries $(DEBIAN_ROOT) $(@D) $(CC) $(OLD_GLIBC)
	@touch $@

# The libraries' symbols stay private, so that a host's own zlib or cJSON cannot replace them.
link_portable = @echo "LD $@" && mkdir -p $(@D) && $(CC) $(OLD_GLIBC) -L$(STATIC_LIBRARIES) -s \
    -pthread -Wl,--exclude-libs,ALL,-z,defs,-z,relro,-z,now -o $@ $(filter %.o,$^)
STATIC_LIBS := -Wl,--start-group $(LIBS) -Wl,--end-group

$(PORTABLE)/trenddb.so: $(CORE_OBJECTS) $(STATIC_LIBRARIES)/complete
	$(link_portable) -shared $(STATIC_LIBS)

$(PORTABLE)/trenddb: $(CLI_OBJECTS) $(CORE_OBJECTS) $(STATIC_LIBRARIES)/complete
	$(link_portable) -lsqlite3 $(STATIC_LIBS) -ldl

PORTABLE_NAME = trenddb-$(VERSION)-linux-$(MACHINE)

wheel: $(PORTABLE_FILES)
	@packaging/check-portable $(GLIBC) $^
	@$(PYTHON) -B packaging/wheel_builder.py $(PORTABLE) $(STATIC_LIBRARIES)/licenses \
	    manylinux_$(subst .,_,$(GLIBC))_$(MACHINE) $(DIST)
	@tar --create --gzip --file $(DIST)/$(PORTABLE_NAME).tar.gz --transform 's|^|$(PORTABLE_NAME)/|' \
	    --owner 0 --group 0 --numeric-owner --mode a+rX,go-w --sort name LICENSE \
	    -C $(abspath $(PORTABLE)) $(notdir $^) -C $(abspath $(STATIC_LIBRARIES)) licenses
	@echo "Wrote $(DIST)/$(PORTABLE_NAME).tar.gz"

ARM64 := $(BUILD)/arm64
ARM64_LIBRARIES := $(ARM64)/root/usr/lib/aarch64-linux-gnu
MAKE_FOR_ARM64 = $(MAKE) BUILD=$(ARM64) DIST=$(DIST) DEBIAN_ROOT=$(ARM64)/root \
    CC=aarch64-linux-gnu-gcc CPPFLAGS='-isystem $(ARM64)/root/usr/include' \
    LDFLAGS='-L$(ARM64_LIBRARIES) -Wl,-rpath-link,$(ARM64_LIBRARIES)'

$(ARM64_LIBRARIES)/libz.so.1: .ci/arm64-libraries packaging/libraries
	rm -rf $(ARM64)/root
	.ci/arm64-libraries $(ARM64)/root
	@touch $@

arm64-packages: $(ARM64_LIBRARIES)/libz.so.1
	@.ci/install-packages build arm64

wheel-arm64: arm64-packages
	+$(MAKE_FOR_ARM64) wheel
