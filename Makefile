# wrongrows. `make help` lists the targets and variables. This file has the targets that users ask
# for, and includes the rest:
#   common/compilers.mk   the compilers, and how a source becomes an object
#   common/programs.mk    the bugs' programs, and the parts of an attempt
#   tools/tools.mk        the command, the audit's collector, the survey, `make bench` and `plots`
#   tests/tests.mk        `make check`, `test`, `lint` and `notebooks`
VERSION := 0.1.0
TOP_LEVEL := Makefile README.md LICENSE .ci .clang-format .clang-tidy .gitignore pyproject.toml \
             common tools repros fixed tests docs notebooks-as-text
BUILD ?= build
PREFIX ?= /usr/local
COMMIT ?= $(shell cat .commit 2>/dev/null || { test -e .git && git rev-parse --short HEAD && \
                  git status --porcelain | sed 's/.*/-changed/;q'; } 2>/dev/null | tr -d '\n')
OBJ := $(BUILD)/obj

# --keep-going, so that a bug which does not compile stops no other.
MAKEFLAGS += --keep-going --no-builtin-rules --no-print-directory
ifeq ($(MAKELEVEL)$(filter clean,$(MAKECMDGOALS)),0)
MAKEFLAGS += -j$(shell getconf _NPROCESSORS_ONLN)
endif
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
.SECONDEXPANSION:
ifndef V
.SILENT:
endif

# The other makefiles add to these lists. All three are installed, at the same path as under $(BUILD).
#   KIT       files under $(BUILD) that every build makes
#   GPU_KIT   files under $(BUILD) that a build for the GPU makes
#   SOURCES   files of this tree that the command reads, from their copies under $(BUILD)/src
KIT :=
GPU_KIT :=
SOURCES := $(shell find -L repros fixed -mindepth 2 -maxdepth 2 -type f | grep -E '^[-+./[:alnum:]_]*$$')

MYSTERIES := notebooks-as-text/mysteries
SOURCES += $(wildcard $(addprefix $(MYSTERIES)/,*.cu *.c check answers/*))

include common/compilers.mk common/programs.mk tools/tools.mk

COPIES := $(addprefix $(BUILD)/src/,$(sort $(SOURCES)))
$(BUILD)/src/%: %
	mkdir -p $(@D); cp $< $@

# ---- What users ask for

.PHONY: all model gpu kit run runnable try one-bug new install uninstall dist wheel top-level clean help
all: $(BACKENDS)
model: kit $(model_programs) $(model_mains)
ifneq ($(NVCC),)
gpu: kit $(GPU_KIT) $(gpu_programs)
endif

# It also removes what is left of a source that has gone.
BUILT = $(wildcard $(foreach variant,repros fixed,\
    $(BUILD)/model/$(variant)/* $(BUILD)/gpu/$(variant)/* $(BUILD)/src/$(variant)/*/*) \
    $(addprefix $(BUILD)/src/,common/*.[ch] common/*/*.* $(MYSTERIES)/*.cu) $(PARTS)/*.o)
kit: $(KIT) $(COPIES)
	mkdir -p $(BUILD)/model/attempt
	rm -f $(filter-out $(COPIES) $(model_mains) $(model_programs) $(model_programs:=.skipped) $(gpu_programs),$(BUILT))

# A program that fails to build is left missing, which `wrongrows run` reports as that bug's error.
run: | $(filter all model gpu kit check test install,$(MAKECMDGOALS))
	sh tools/progress.sh $(BUILD) $(words $(foreach backend,$(RUNNABLE),$($(backend)_programs))) $(MAKE) runnable
	$(BUILD)/wrongrows run $(ARGS)
runnable: kit $(foreach backend,$(RUNNABLE),$($(backend)_harness))
	$(MAKE) $(RUNNABLE) || true

# What the user typed reaches the shell through the environment, so it stays text.
unexport BUG STEP
export BUG_NAME := $(value BUG)
export STEP_FILE := $(value STEP)

# Tries may run at once, so only one at a time builds the kit.
try:
	test -f "repros/$$BUG_NAME/main.c" || { echo "make try: BUG= takes one of: $(BUGS)" >&2; exit 2; }
	test -f "$$STEP_FILE" || { echo "make try: STEP= takes your .cu file; '$$STEP_FILE' is not a file" >&2; exit 2; }
	mkdir -p $(OBJ); flock $(OBJ)/lock $(MAKE) one-bug
	$(BUILD)/wrongrows try $(ARGS) -- "$$BUG_NAME" "$$STEP_FILE"
one-bug: kit $(foreach bug,$(filter $(BUGS),$(BUG_NAME)),$(RUNNABLE:%=$(BUILD)/%/repros/$(bug)) $(PARTS)/$(bug).o)

new:
	sh common/template/new.sh "$$BUG_NAME"

INSTALLED := src $(BACKENDS) $(filter-out src/% model/% gpu/% share/%,$(patsubst $(BUILD)/%,%,$(KIT) $(if $(NVCC),$(GPU_KIT))))
install uninstall: export ROOT = $(DESTDIR)$(PREFIX)
install: all
	mkdir -p "$$ROOT/bin" "$$ROOT/lib/wrongrows"
	cd "$$ROOT/lib/wrongrows" && rm -rf gpu audit $(INSTALLED)
	tar -C $(BUILD) --exclude attempt -cf - $(INSTALLED) | tar -C "$$ROOT/lib/wrongrows" -xof -
	ln -sf ../lib/wrongrows/wrongrows "$$ROOT/bin/wrongrows"
	for file in $(SHARED_FILES); do install -D -m 644 $(BUILD)/$$file "$$ROOT/$$file" || exit; done
	echo "Installed $$ROOT/bin/wrongrows, $(if $(NVCC),for the GPU and the CPU model,for the CPU model only: no nvcc was found)."

uninstall:
	rm -rf "$$ROOT/lib/wrongrows" "$$ROOT/bin/wrongrows" $(SHARED_FILES:%="$$ROOT/%")

DIST := wrongrows-$(VERSION)
dist:
	rm -rf $(BUILD)/$(DIST); mkdir -p $(BUILD)/$(DIST)
	cp -R $(wildcard $(TOP_LEVEL)) $(BUILD)/$(DIST)
	echo '$(COMMIT)' >$(BUILD)/$(DIST)/.commit
	tar -C $(BUILD) -czf $(DIST).tar.gz $(DIST)
	rm -rf $(BUILD)/$(DIST); echo $(DIST).tar.gz

wheel:
	MAKE='$(MAKE)' sh tools/package/wheel.sh $(BUILD)/wheel $(BUILD)/dist

# For scripts that copy the tree.
top-level:
	printf '%s\n' $(wildcard $(TOP_LEVEL))

clean:
	rm -rf $(BUILD)

# ---- The course

COURSE := notebooks-as-text
JUPYTEXT ?= jupytext
.PHONY: exercise ipynb

exercise:
	test -f "repros/$$BUG_NAME/step.cu" || { echo "make exercise: BUG= takes one of: $(BUGS)" >&2; exit 2; }
	$(MAKE) one-bug RUNNABLE=model
	$(BUILD)/wrongrows learn --start "$$BUG_NAME"

# Beside the pages, so that their links and pictures work.
ipynb: $(patsubst %.md,%.ipynb,$(wildcard $(COURSE)/[0-9]*.md))
$(COURSE)/%.ipynb: $(COURSE)/%.md $(COURSE)/cells.awk
	awk -f $(COURSE)/cells.awk $< | $(JUPYTEXT) --quiet --from md --to ipynb --output $@

# ---- Help

define HELP
make                         build $(BUILD)/wrongrows and every program (for the GPU too, with nvcc)
make run [ARGS='...']        build, run every bug and print the table; see `wrongrows run --help`
make check                   run the quick tests, which start no build and need no GPU
make test                    run every test; those that need a GPU are skipped without one
make try BUG=name STEP=x.cu  judge your own fix; takes ARGS too
make new BUG=name            start a bug of your own
make bench                   measure the kit's speed beside its floor
make exercise BUG=name       copy a buggy step to fix; `wrongrows learn` leads through them all
make ipynb                   the course as Jupyter notebooks; needs Jupytext
make notebooks | plots       refresh the course's outputs; redraw the pictures
make lint                    clang-format, clang-tidy, shellcheck, ruff, mypy, and warnings as errors
make install | uninstall     under PREFIX ($(PREFIX)) and DESTDIR
make wheel                   a Python wheel for most Linux systems, in $(BUILD)/dist/; needs micromamba
make dist | clean            a source tarball; remove $(BUILD)/

Variables: CC CXX CFLAGS CXXFLAGS CPPFLAGS LDFLAGS LDLIBS NVCC NVCCFLAGS CUDA_HOME GENCODE BUILD.
NVCC= builds for the CPU model alone, and V=1 shows each command.
endef
help: export TEXT = $(HELP)
help:
	printf '%s\n' "$$TEXT"

# The kit builds without its tests.
-include tests/tests.mk
# `make try` reads these only once it has its lock: another try may be writing them.
ifneq ($(MAKECMDGOALS),try)
-include $(shell find $(OBJ) -name '*.d' 2>/dev/null)
endif
