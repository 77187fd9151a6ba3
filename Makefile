PYTHON ?= python3
BIN := .venv/bin
OLD := .tools/python3.8
# The agent, and the judge that a packed verifier carries, on the oldest Python that a host may have.
ON_PYTHON_38 := PYTHONPATH=agent:coordinator $(OLD)/bin/python -m pytest -q -p no:cacheprovider \
	tests/agent tests/protocols --ignore tests/agent/verifiers \
	$(patsubst %,--ignore tests/protocols/test_%.py,properties real_runners size)

# Without bytecode, each of the hundreds of commands in the tests would compile the sources again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-quick test-long setup lint fuzz lock

run: .venv/installed
	@tools/install-programs run
	@PATH="$(CURDIR)/$(BIN):$$PATH" tools/run-example

test: setup lint
	$(ON_PYTHON_38)
	$(BIN)/pytest -q --numprocesses 3 --dist loadfile --durations 10 -m 'not long'

test-long: setup
	$(BIN)/pytest -q --numprocesses 2 -m long

test-quick: setup lint
	$(ON_PYTHON_38)
	$(BIN)/pytest -q --numprocesses 3 --dist loadfile -m 'not lab'

setup: .venv/installed $(OLD)/installed
	@command -v cosign >/dev/null || tools/install-cosign
	@tools/install-programs test

lint: .venv/installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo
	cd ansible && ANSIBLE_ROLES_PATH="$(CURDIR)/ansible/roles" PATH="$(CURDIR)/$(BIN):$$PATH" ansible-lint --offline -q </dev/null

fuzz: .venv/installed
	$(BIN)/pytest -q -m hypothesis --hypothesis-profile fuzz --timeout 0

# After a change to the dependencies in pyproject.toml.
lock: .venv/installed
	$(BIN)/uv pip compile --quiet pyproject.toml --all-extras --group dev --python-version 3.11 \
		--no-header --no-annotate --output-file requirements.txt

.venv/installed: pyproject.toml requirements.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Verifleet needs Python 3.11: make PYTHON=...")'
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || tools/install-programs venv
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements.txt uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode -r requirements.txt --editable .
	@touch $@

$(OLD)/installed: tools/python38-requirements.txt | .venv/installed
	$(BIN)/uv venv --quiet --clear --python "$$(tools/find-python38)" $(OLD)
	$(BIN)/uv pip install --quiet --python $(OLD)/bin/python -r $<
	@touch $@
