PYTHON ?= python3
BIN := .venv/bin
SUDO := $(shell [ "$$(id -u)" = 0 ] || echo sudo)
# The renderer needs a Vulkan driver; Mesa's runs on any CPU.
# The stream tests need GStreamer's RTSP server, and the map's tests need Chromium.
SYSTEM_PACKAGES := libvulkan1 mesa-vulkan-drivers chromium \
	gir1.2-gst-rtsp-server-1.0 gstreamer1.0-plugins-good python3-gi

.PHONY: demo test lint system

demo: .venv/core
	$(BIN)/emberline demo --out out/demo

test: system lint
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

system:
	@if command -v apt-get >/dev/null && ! dpkg -s $(SYSTEM_PACKAGES) >/dev/null 2>&1; then \
		$(SUDO) apt-get update -qq && $(SUDO) apt-get install -y -qq $(SYSTEM_PACKAGES); \
	fi

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/core: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e .
	@touch $@

.venv/dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e ".[dev]"
	@touch $@
