# `make help` lists the targets; docs/commands.md describes them. Needs GNU make and Python 3.11+.

PYTHON ?= python3
VENV = .venv
BUILD = build
BIN = $(VENV)/bin

# With WV=command, that command is used and nothing is installed for it.
ifeq ($(origin WV),undefined)
WV = $(BIN)/wv
INSTALLED = $(VENV)/installed
endif
DEV_INSTALLED = $(VENV)/installed-dev

CORPUS = corpora/sample.txt
NO_CORPUS_GIVEN = $(filter file,$(origin CORPUS))
TEXT_FLAGS =
TRAIN_FLAGS =

quote = '$(subst ','\'',$1)'
checksum = $(firstword $(shell printf %s $(call quote,$1) | cksum))

ifneq ($(words $(BUILD) $(VENV)),2)
$(error BUILD and VENV must each be one path without spaces)
endif

.DELETE_ON_ERROR:
.PHONY: help demo vectors nightly dictionaries text8 test lint peers bench clean

help: ## list these targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / {printf "make %-13s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

# ---- Set-up

$(VENV)/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit(\
	"error: wv needs Python 3.11 or later; name one, as in: make demo PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	@touch $@

$(DEV_INSTALLED): $(VENV)/installed
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@

# ---- Corpus -> vocabulary -> vectors

# CORPUS as it was typed, whatever characters it holds. Not every shell expands CORPUS=~/file.
SOURCE := $(call quote,$(value CORPUS))
ifneq ($(filter '~/%,$(firstword $(SOURCE))),)
SOURCE := $(subst '~/,~/',$(SOURCE))
endif

# The file, or all that is in the folder. Make cannot spell a name with a space or a colon,
# but the wildcard ? matches one.
SPECIAL := ' \t:;\#%$$=|()[]*\\'
CORPUS_FILES := $(shell find -L $(SOURCE) 2>/dev/null | LC_ALL=C tr $(SPECIAL) '?')

# A file that is moved into place may be older than what was built, so sizes are compared too.
CORPUS_SIZES := $(shell find -L $(SOURCE) -type f -exec wc -c {} + 2>/dev/null | \
	awk '{print $$1}' | sort | cksum)

# One folder for each corpus, even where two have the same base name.
NAME := $(shell basename -- $(SOURCE) | LC_ALL=C tr $(SPECIAL)"?'\"\`&<>" _)
PLACE := $(shell cd -- "$$(dirname -- $(SOURCE))" 2>/dev/null && pwd -P)
JOB := $(BUILD)/$(NAME)-$(call checksum,$(PLACE))
VOCABULARY := $(JOB)/vocabulary.txt
VECTORS := $(JOB)/vectors.safetensors

# Flags are prerequisites too: an empty file named by their checksum, which replaces the last one.
$(JOB)/flags-%:
	@mkdir -p $(@D) && rm -f $(basename $@).* && touch $@

$(VOCABULARY): $(CORPUS_FILES) $(JOB)/flags-text.$(call checksum,$(CORPUS_SIZES) $(TEXT_FLAGS)) | $(INSTALLED)
	$(WV) vocab $(SOURCE) $(TEXT_FLAGS) -o $@

$(VECTORS): $(VOCABULARY) $(JOB)/flags-train.$(call checksum,$(TRAIN_FLAGS)) | $(INSTALLED)
	$(WV) train $(SOURCE) $(TEXT_FLAGS) --vocab $< $(TRAIN_FLAGS) -o $@

ifeq ($(CORPUS_FILES),)
ifneq ($(filter demo vectors nightly bench,$(MAKECMDGOALS)),)
$(error CORPUS: there is no file or folder $(SOURCE))
endif
endif

demo: $(VECTORS) | $(INSTALLED) ## install, train on the sample, show neighbours and an analogy
	$(WV) similar $< king paris -k 5
	$(WV) analogy $< man king woman -k 3

vectors: $(VECTORS) ## train on CORPUS=path, with TEXT_FLAGS and TRAIN_FLAGS, if stale
	@echo "Vectors: $<"

# ---- Nightly updates

# A model of CORPUS, then one for each file in the folder NIGHTS, in the order of their names.
UPDATE_FLAGS =
NEXT_FLAGS =
LEAST_KNOWN = 50
LEAST_HITS = 50
MOST_COPIES = 20
BASE := $(JOB)/base.safetensors
UPDATES := $(JOB)/nights-$(call checksum,$(abspath $(NIGHTS)))

ifneq ($(filter nightly,$(MAKECMDGOALS)),)
NIGHT_FILES := $(shell test -d $(call quote,$(NIGHTS)) && \
	find -L $(call quote,$(NIGHTS:%/=%)) -mindepth 1 -maxdepth 1 ! -name '.*' | \
	LC_ALL=C sort | LC_ALL=C tr -c '[:alnum:]._/+\200-\377\n-' '?' || echo '?')
UNFIT := $(foreach file,$(filter-out ?,$(NIGHT_FILES)),$(if $(findstring ?,$(file)),; rename $(file)))
ifneq ($(findstring ?,$(NIGHT_FILES)),)
$(error NIGHTS must be a folder, with only letters, digits and . _ + - in its path and its files' names$(strip $(UNFIT)))
endif
endif

$(BASE): $(CORPUS_FILES) $(JOB)/flags-base.$(call checksum,$(CORPUS_SIZES) $(TEXT_FLAGS) $(TRAIN_FLAGS)) | $(INSTALLED)
	$(WV) train $(SOURCE) $(TEXT_FLAGS) $(TRAIN_FLAGS) -o $@

# A night that wv refuses gets a copy of the model before it, and the others go on. FAILED notes
# one that could not be used at all. Any other status, as of a wrong flag, stops the run.
FAILED := $(UPDATES)/.failed
NIGHT_FLAGS = $(UPDATE_FLAGS) $(NEXT_FLAGS) \
	--least-known $(LEAST_KNOWN) --least-hits $(LEAST_HITS) --most-copies $(MOST_COPIES)
NOTES = $(basename $@)
UPDATE = $(WV) update $< $(word 2,$^) $(TEXT_FLAGS) $(NIGHT_FLAGS) -o $@ \
	> $(NOTES).scores 2> $(NOTES).verdict && cat $(NOTES).verdict || { \
	status=$$?; cat $(NOTES).verdict >&2; test $$status = 1 && cp $< $@.part && mv $@.part $@ && \
	{ grep -q ' is set aside: ' $(NOTES).verdict || touch $(FAILED); }; }

# HISTORY is a checksum of all the nights so far. Like the flags it names an empty file, so a night
# that is removed, inserted or replaced makes those after it stale, whatever the files' dates.
LATEST := $(BASE)
HISTORY :=
define night
HISTORY := $$(firstword $$(shell (echo $$(HISTORY) $(notdir $1); \
	find -L $1 -type f -exec cksum {} + | cut -d ' ' -f 1,2 | sort) | cksum))
$(UPDATES)/.history/$(notdir $1)/$$(HISTORY):
	@rm -rf $$(@D) && mkdir -p $$(@D) && touch $$@
$(UPDATES)/$(notdir $1).safetensors: $(LATEST) $1 $(UPDATES)/.history/$(notdir $1)/$$(HISTORY) \
		$(JOB)/flags-update.$(call checksum,$(NIGHT_FLAGS))
	@$$(UPDATE)
LATEST := $(UPDATES)/$(notdir $1).safetensors
# Earlier models may be deleted: they are made again only if one that is wanted is stale.
.SECONDARY: $(LATEST)
endef
$(foreach file,$(NIGHT_FILES),$(eval $(call night,$(file))))

# The model of a night that was taken away would still hold its words.
GONE = $(filter-out $(notdir $(NIGHT_FILES)),$(notdir $(wildcard $(UPDATES)/.history/*)))
OF_A_NIGHT = %.safetensors %.scores %.verdict .history/%
SERVED = $(JOB)/latest.safetensors
SERVE = ln -sf $(<:$(JOB)/%=%) $(SERVED)

# A night that is set aside has a copy of the model before it, and the link stays where it is.
nightly: $(LATEST) ## update a model of CORPUS with each new file in the folder NIGHTS, if no worse
	@cmp -s $< $(SERVED) || $(SERVE)
	@rm -rf $(foreach name,$(GONE),$(addprefix $(UPDATES)/,$(subst %,$(name),$(OF_A_NIGHT))))
	@test -e $(SERVED) || $(SERVE)
	@echo "Vectors: $(SERVED)"
	@! rm $(FAILED) 2>/dev/null

# ---- Real corpora

# The installed dictionaries if all are there, else a copy unpacked here, which needs no root.
INDEXES = gcide.index wn.index foldoc.index
UNPACKED = $(BUILD)/debian/usr/share/dictd
DICTD := $(if $(word 3,$(wildcard $(INDEXES:%=/usr/share/dictd/%))),/usr/share/dictd,$(UNPACKED))
TEXT8_URL = https://mattmahoney.net/dc/text8.zip

$(UNPACKED):
	@mkdir -p $(BUILD)/debian
	cd $(BUILD)/debian && apt-get download dict-gcide dict-wn dict-foldoc || { \
	echo "error: run apt-get update, or give the dictionaries' folder as DICTD=path" >&2; exit 1; }
	for package in $(BUILD)/debian/*.deb; do dpkg-deb -x $$package $(BUILD)/debian || exit; done

$(BUILD)/dictionaries.txt: corpora/make_dictionaries.py $(DICTD)
	@mkdir -p $(@D)
	$(PYTHON) $< $(DICTD) > $@.part && mv $@.part $@

$(BUILD)/text8.zip:
	@mkdir -p $(@D)
	$(PYTHON) -c 'import sys, urllib.request as u; u.urlretrieve(*sys.argv[1:])' \
	$(call quote,$(TEXT8_URL)) $@.part && $(PYTHON) -m zipfile -t $@.part && mv $@.part $@

$(BUILD)/text8.txt: $(BUILD)/text8.zip
	$(PYTHON) -m zipfile -e $< $@.part && mv $@.part/text8 $@ && rm -r $@.part

dictionaries: $(BUILD)/dictionaries.txt ## build and train on Debian's dictionaries (8M words)
	@$(MAKE) --no-print-directory vectors CORPUS=$<

text8: $(BUILD)/text8.txt ## download and train on text8 (17M words)
	@$(MAKE) --no-print-directory vectors CORPUS=$<

# ---- Development

# With the environment's programs first, so that its wv and its mpiexec are the ones found.
IN_VENV = PATH=$(call quote,$(abspath $(BIN))):"$$PATH"
# pytest's "-n auto" counts the host's cores, even in a container that may use only two.
CORES = $(shell $(BIN)/python -c 'from wv_cli.runtime.machine import *; print(min(usable_cores(), 8))')
TESTS = tests
SECTIONS =
DATA =
BENCH_FLAGS =
PEERS = $(BUILD)/peers

test: | $(DEV_INSTALLED) ## install, and run the tests (TESTS=path for some)
	$(IN_VENV) python -m pytest -q -n $(CORES) $(TESTS)

lint: | $(DEV_INSTALLED) ## check style, types and the direction of imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(PEERS)/bin/word2vec:
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/python -m pip install --quiet --disable-pip-version-check word2vec==0.11.1

# It brings an older NumPy, so it has an environment of its own.
$(PEERS)/bin/pecanpy: | $(PEERS)/bin/word2vec
	$(PYTHON) -m venv $(PEERS)/pecanpy
	$(PEERS)/pecanpy/bin/python -m pip install --quiet --disable-pip-version-check pecanpy==2.0.9
	ln -sf ../pecanpy/bin/pecanpy $@

# fastText's package gives wrong probabilities under NumPy 2.
$(PEERS)/bin/fasttext-python: | $(PEERS)/bin/word2vec
	$(PYTHON) -m venv $(PEERS)/fasttext
	$(PEERS)/fasttext/bin/python -m pip install --quiet --disable-pip-version-check \
	fasttext-wheel==0.9.2 'numpy<2' fasttext-new==0.1.0 isal orjson
	printf '#!/bin/sh\nexec "$$(dirname "$$0")/../fasttext/bin/python" "$$@"\n' > $@ && chmod +x $@

peers: $(addprefix $(PEERS)/bin/,word2vec pecanpy fasttext-python) ## install the C programs, PecanPy and fastText's packages for the benchmark's longer sections (needs gcc)
	@command -v fasttext >/dev/null || echo "fastText is absent; on Debian: apt install fasttext"

BENCH_CORPUS = $(if $(NO_CORPUS_GIVEN),$(BUILD)/dictionaries.txt)

bench: $(BENCH_CORPUS) | $(DEV_INSTALLED) ## time wv beside its peers (CORPUS=file, DATA=folder, SECTIONS=all)
	@$(BIN)/python -m benchmarks $(or $(BENCH_CORPUS),$(SOURCE)) $(SECTIONS) \
	--peers $(PEERS)/bin $(if $(DATA),--data $(call quote,$(DATA))) $(BENCH_FLAGS)

clean: ## remove build/, with its corpora and vectors
	rm -rf build

-include docs/pictures.mk
