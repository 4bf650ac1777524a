PYTHON ?= python3
BIN = .venv/bin
# The tests start hundreds of processes, which would each compile the source afresh.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint wheel-check install

demo: install
	$(BIN)/curlyarrow demo

test: install
	@# More processes than cores, as many tests wait on a browser or a disk. Each keeps torch to one thread.
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 3 --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	@# mypy and import-linter cannot follow the editable install's package mapping, so they get a folder of links.
	mkdir -p .mypy_links/curlyarrow
	for package in apps curate db train; do ln -sfn ../../$$package .mypy_links/curlyarrow/$$package; done
	$(BIN)/mypy
	PYTHONPATH=.mypy_links $(BIN)/lint-imports --no-cache

# Runs the built wheel away from the checkout, where a file that is missing from it shows.
wheel-check: install
	rm -rf build
	$(BIN)/pip install --quiet --no-deps --target build/installed .
	cd build && PYTHONPATH=installed "$(abspath $(BIN))/python" ../tests/installed.py

install: .venv/installed

.venv/installed: pyproject.toml requirements-dev.txt
	$(PYTHON) -m venv --clear .venv
	@# PyTorch comes with 6 GB of CUDA libraries, which uv installs several times faster than pip.
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --system-certs --compile-bytecode \
		--requirement requirements-dev.txt --editable .
	touch $@
