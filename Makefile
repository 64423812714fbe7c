# Each target first sets up what it needs: see scripts/setup.
RUN := scripts/run
PACKAGES := $(wildcard src/*/nextview*/__init__.py)

.PHONY: demo gazebo test lint bench reference setup clean

demo: setup
	@mkdir -p out
	@$(RUN) python -m nextview_ros.tools.demo --picture out/episode.png $(ARGS)

gazebo: setup
	@scripts/setup-gazebo
	@$(RUN) python -m nextview_gazebo.demo --pictures out/gazebo $(ARGS)

test: lint
	@scripts/setup-gazebo || [ $$? = 3 ] # Where Gazebo cannot be had, the tests that need it are skipped.
	$(RUN) pytest -n 2 --dist loadgroup $(ARGS)

lint: setup
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy $(dir $(PACKAGES))
	$(RUN) lint-imports --no-cache

bench: setup
	$(RUN) python benchmarks/run.py $(ARGS)

reference: setup
	$(RUN) python scripts/reference.py docs/reference.md

setup:
	@scripts/setup

clean:
	rm -rf .venv .venv-* out
