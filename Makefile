# make run [HOST=0.0.0.0] [PORT=8080] [ARGS=...]
# make test [SLOW=1] [PYTEST_ARGS='-k streaming']
# make lint
# make constraints
#
# Each sets up what it needs. PYTHON=/path/to/python3 chooses the interpreter for a new .venv.

.PHONY: run test lint constraints

# Those that the pins have wheels for come first, since python3 may be newer.
PYTHON ?= python3.13 python3.12 python3.11 python3.14 python3 python
BIN := .venv/bin
PIP_INSTALL := -m pip install --disable-pip-version-check --constraint constraints.txt

# Only from make's command line: some shells, and conda, export a HOST that means something else.
host := $(if $(findstring command line,$(origin HOST)),$(HOST))

run: .venv/installed-runtime
	@exec $(BIN)/ragchat serve $(if $(host),--host $(host)) $(if $(PORT),--port $(PORT)) $(ARGS)

# Debian keeps PostgreSQL's programs off the PATH, in a folder for each version.
debian_pgvector := $(lastword $(sort $(wildcard /usr/share/postgresql/*/extension/vector.control)))
debian_postgres := $(or \
    $(debian_pgvector:/usr/share/%/extension/vector.control=/usr/lib/%/bin), \
    $(lastword $(sort $(wildcard /usr/lib/postgresql/*/bin))))

pytest = PATH="$$PATH$(addprefix :,$(debian_postgres))" $(BIN)/pytest --numprocesses auto

# SLOW=1 adds the tests that need real processes, and the server profile. Both halves wait
# for much of the time, so they run side by side.
test: .venv/installed-dev
ifdef SLOW
	@log=$$(mktemp); trap 'rm -f "$$log"' EXIT; \
	$(pytest) $(PYTEST_ARGS) --profile server > "$$log" 2>&1 & server=$$!; \
	$(pytest) $(PYTEST_ARGS); embedded=$$?; \
	wait $$server; server=$$?; cat "$$log"; exit $$((embedded | server))
else
	$(pytest) $(PYTEST_ARGS) -m 'not slow'
endif

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# In a new environment, so that nothing installed by hand gets pinned.
constraints:
	@set -e; scratch=$$(mktemp -d); trap 'rm -rf "$$scratch"' EXIT; \
	$(call new_venv,"$$scratch"); \
	"$$scratch/bin/python" $(PIP_INSTALL) --quiet --editable '.[test,lint,old-office]'; \
	grep '^#' constraints.txt > "$$scratch/pins"; \
	"$$scratch/bin/python" -m pip freeze --exclude-editable >> "$$scratch/pins"; \
	cp "$$scratch/pins" constraints.txt

.venv/installed-runtime: pyproject.toml constraints.txt
	@$(call install,.)
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt
	@$(call install,.[test$(comma)lint])
	@touch $@ .venv/installed-runtime

comma := ,

# An interrupted pip can leave half a package that it later takes for whole, so that starts afresh.
install = set -e; \
    if [ -e .venv/installing ] || ! $(BIN)/python -m pip --version > /dev/null 2>&1; then \
        $(call new_venv,.venv); \
    fi; \
    rm -f .venv/installed-*; touch .venv/installing; \
    echo "Installing into .venv. The first time takes a minute or two."; \
    { $(BIN)/python $(PIP_INSTALL) --editable '$(1)' && rm .venv/installing; } | $(progress); \
    [ ! -e .venv/installing ]; \
    $(BIN)/python $(PIP_INSTALL) --only-binary :all: office-oxide > /dev/null 2>&1 \
        || echo "office-oxide could not be installed here, so .doc and .ppt files will be refused."

# A dot for each of pip's several hundred lines. Its errors go to stderr, and are shown whole.
progress = { while read -r line; do printf .; done; echo; }

new_venv = found=; \
    for python in $(PYTHON); do \
        if "$$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2> /dev/null; then \
            found=$$python; \
            if "$$python" -c 'import ensurepip, venv' 2> /dev/null; then break; fi; \
        fi; \
    done; \
    if [ -z "$$found" ]; then \
        echo "ragchat needs Python 3.11 to 3.14. Install it, or name it: make PYTHON=/path/to/python3" >&2; \
        exit 1; \
    fi; \
    "$$found" -m venv --clear $(1) || { \
        echo "$$found cannot make a virtual environment. On Debian and Ubuntu: apt install python3-venv" >&2; \
        exit 1; \
    }
