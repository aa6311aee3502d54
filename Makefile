# make run [HOST=0.0.0.0] [PORT=8080] [ARGS=...]
# make test [SLOW=1] [PYTEST_ARGS='-k streaming']
# make lint
# make constraints
#
# Each sets up what it needs. PYTHON=/path/to/python3 chooses the interpreter for a new .venv.

.PHONY: run test test-embedded test-server lint constraints

PYTHON ?= python3 python3.13 python3.12 python3.11 python3.14 python
BIN := .venv/bin
LOGS := .pytest_cache
PIP_INSTALL := -m pip install --disable-pip-version-check --constraint constraints.txt

# Only from make's command line: some shells, and conda, export a HOST that means something else.
host := $(if $(findstring command line,$(origin HOST)),$(HOST))

run: .venv/installed-runtime
	@exec $(BIN)/ragchat serve $(if $(host),--host $(host)) $(if $(PORT),--port $(PORT)) $(ARGS)

# Side by side through make, because a shell's background jobs would ignore Ctrl-C.
# Status 5 means that PYTEST_ARGS chose no test of that profile, which is fine for one of the two.
test: .venv/installed-dev
	@mkdir -p $(LOGS) && rm -f $(LOGS)/*.status
	@echo "Testing both profiles. The embedded one is shown first."
	@$(MAKE) --no-print-directory -j2 test-embedded test-server
	@printf '\nThe server profile:\n' && cat $(LOGS)/server.log && echo
	@for profile in embedded server; do \
	    echo "$$profile: $$(tail -n 1 $(LOGS)/$$profile.log | sed 's/^=* //; s/ =*$$//; s/^Exit: //')"; \
	    grep -E '^(FAILED|ERROR|SKIPPED) ' $(LOGS)/$$profile.log | sed 's/^/    /'; \
	done
	@grep -q SKIPPED $(LOGS)/embedded.log $(LOGS)/server.log || echo "Nothing was skipped."
	@$(if $(SLOW),,echo "The tests marked slow were left out. To run them too: make test SLOW=1")
	@case $$(cat $(LOGS)/embedded.status)-$$(cat $(LOGS)/server.status) in \
	    0-0 | 0-5 | 5-0) ;; *) exit 1 ;; esac

# Debian keeps PostgreSQL's programs off the PATH, in a folder for each version.
debian_pgvector := $(lastword $(sort $(wildcard /usr/share/postgresql/*/extension/vector.control)))
debian_postgres := $(or \
    $(debian_pgvector:/usr/share/%/extension/vector.control=/usr/lib/%/bin), \
    $(lastword $(sort $(wildcard /usr/lib/postgresql/*/bin))))

pytest = { PATH="$$PATH$(addprefix :,$(debian_postgres))" \
    $(BIN)/pytest --profile $(1) -o cache_dir=$(LOGS)/$(1) \
    $(if $(SLOW),,-m 'not slow') $(PYTEST_ARGS) 2>&1; \
    echo $$? > $(LOGS)/$(1).status; }

# The two halves of `test`, which alone judges their results.
test-embedded:
	@$(call pytest,embedded) | tee -i $(LOGS)/embedded.log

test-server:
	@$(call pytest,server) > $(LOGS)/server.log

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# In a new environment, so that nothing installed by hand gets pinned.
constraints:
	@set -e; scratch=$$(mktemp -d); trap 'rm -rf "$$scratch"' EXIT; \
	$(call new_venv,"$$scratch"); \
	"$$scratch/bin/python" $(PIP_INSTALL) --quiet --editable '.[test,lint]'; \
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
    [ ! -e .venv/installing ]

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
        echo "ragchat needs Python 3.11 or later. Install it, or name it: make PYTHON=/path/to/python3" >&2; \
        exit 1; \
    fi; \
    "$$found" -m venv --clear $(1) || { \
        echo "$$found cannot make a virtual environment. On Debian and Ubuntu: apt install python3-venv" >&2; \
        exit 1; \
    }
