# The front door; Meson describes the build. On Debian each target installs the packages that it lacks.
#
#   make           the libraries and build/cubica
#   make demo      separate a generated mixture and print its score
#   make test      the C, command-line and Python tests
#   make install   into PREFIX
#   make python    the Python package, with its test dependencies, into .venv
#   make bench     time cubica beside its peers; ROWS="..." picks rows (see bench/run.py --help)

BUILD ?= build
PREFIX ?= /usr/local
PYTHON ?= python3
VENV ?= .venv

BUILD_PACKAGES = gcc binutils libc6-dev meson ninja-build pkgconf libopenblas-serial-dev libsndfile1-dev \
	libjansson-dev libmatio-dev
PYTHON_PACKAGES = gcc binutils libc6-dev python3-dev python3-venv
TEST_PACKAGES = libcmocka-dev chromium g++ git

IN_VENV = PATH="$(abspath $(VENV))/bin:$$PATH"

.PHONY: all demo test test-c test-python test-packages install python bench clean
.NOTPARALLEL:

all: $(BUILD)/build.ninja
	meson compile -C $(BUILD)
	@ln -sf cli/cubica $(BUILD)/cubica

$(BUILD)/build.ninja:
	@scripts/install-packages $(BUILD_PACKAGES)
	meson setup $(BUILD) --prefix $(PREFIX) $(MESON_OPTIONS)

demo: all
	$(BUILD)/cubica demo

test: test-c test-python

test-packages:
	@scripts/install-packages $(BUILD_PACKAGES) $(PYTHON_PACKAGES) $(TEST_PACKAGES)

# Meson looks for cmocka when it configures, which may have been before cmocka was installed.
test-c: test-packages all
	@meson setup --reconfigure $(BUILD) >/dev/null
	meson test -C $(BUILD) --print-errorlogs

test-python: test-packages all python
	CUBICA_BIN="$(abspath $(BUILD))/cubica" $(VENV)/bin/python -m pytest -q

install: all
	@meson configure $(BUILD) --prefix $(PREFIX)
	meson install -C $(BUILD)
	@[ -n "$(DESTDIR)" ] || [ "$$(id -u)" -ne 0 ] || ! command -v ldconfig >/dev/null || ldconfig

$(VENV)/bin/meson:
	@scripts/install-packages $(PYTHON_PACKAGES)
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/python -m pip install -q --upgrade pip meson-python meson ninja

python: $(VENV)/bin/meson
	$(IN_VENV) python -m pip install -q --no-build-isolation --config-settings build-dir=$(BUILD)-python '.[test]'

bench: python
	$(VENV)/bin/python bench/run.py $(ROWS)

clean:
	rm -rf $(BUILD) $(BUILD)-python
