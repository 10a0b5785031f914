# Every target installs what it needs into the checkout.
PYTHON ?= python3
VENV := $(CURDIR)/.venv
BIN := $(VENV)/bin
export PATH := $(BIN):$(PATH)

.PHONY: install demo test lint test-real test-all test-slow test-spark test-cluster test-spark41 notebooks calibrate bench pack docs java

install: $(VENV)/.installed java  ## the `persuasion` command, in .venv/bin

demo: install  ## the main job on a simulated dump
	persuasion demo

test: $(VENV)/.dev java  ## the tests that every change must pass
	pytest -n 2 --dist loadgroup

lint: $(VENV)/.dev
	ruff check .
	ruff format --check .
	mypy

test-real: $(VENV)/.dev java  ## the slow tests on real ratings
	pytest -n 2 --dist loadgroup -m "slow and real and not cluster"

test-all: test test-real test-slow test-spark test-spark41 test-cluster  ## before a release

test-slow: $(VENV)/.dev java  ## installs, kills, larger simulations and the notebooks
	pytest -n 2 --dist loadgroup -m "slow and not real and not cluster and not on_spark"

test-spark: $(VENV)/.dev java  ## the tests of nights and faults on Spark, on a disk and at a URI
	pytest -n 2 -m on_spark

test-cluster: $(VENV)/.dev java pack  ## a standalone master and two workers, on loopback
	pytest -m cluster

test-spark41: .venv-spark41/.installed java  ## the main job on the oldest Spark that it supports
	PATH="$(CURDIR)/.venv-spark41/bin:$$PATH" pytest tests/spark

notebooks: $(VENV)/.dev  ## execute the notebooks
	pytest -m slow tests/test_notebooks.py

calibrate: $(VENV)/.dev  ## every acceptance figure; make calibrate SEEDS="6 7"
	python -m benchmarks.calibration $(SEEDS)

bench: $(VENV)/.dev java  ## every speed ratio; make bench ONLY="kernels tripadvisor"
	pip install --quiet --requirement benchmarks/requirements.txt
	python -m benchmarks.bench $(ONLY)

docs: $(VENV)/.dev  ## the references for settings and columns
	python docs/references.py

pack: $(VENV)/.dev  ## dist/environment.tar.gz, for spark-submit --archives
	rm -rf build/pack dist/*.whl dist/environment.tar.gz
	pip wheel --quiet --no-deps --wheel-dir dist .
	$(PYTHON) -m venv build/pack
	pip freeze --exclude-editable > build/pack/constraints.txt
	build/pack/bin/pip install --quiet --constraint build/pack/constraints.txt dist/*.whl
	build/pack/bin/pip uninstall --quiet --yes pyspark py4j  # the cluster brings its own Spark
	venv-pack --quiet --prefix build/pack --output dist/environment.tar.gz --compress-level 1

$(VENV)/.installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 15) and "Install Python 3.15 or later, and run: make PYTHON=python3.15")'
	@$(PYTHON) -m venv $(VENV) || { echo "Install Python's venv module, for example: apt install python3-venv"; exit 1; }
	$(BIN)/pip install --quiet --editable .
	@touch $@

$(VENV)/.dev: $(VENV)/.installed
	$(BIN)/pip install --quiet --editable '.[dev]'
	@touch $@

.venv-spark41/.installed: pyproject.toml
	$(PYTHON) -m venv .venv-spark41
	.venv-spark41/bin/pip install --quiet --editable . 'pyspark==4.1.*' pytest chispa
	@touch $@

java: $(VENV)/.installed
	@sh conf/find-java.sh $(VENV)
