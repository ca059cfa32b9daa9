# The tests and the checks on the tree itself. The Makefile includes this.
#
# Each tests/FOLDER/test_*.c is a cmocka program, linked with the folder's other sources, with
# tests/support, and with the command's objects. A folder that needs something else has a .mk file,
# which may add to these lists with +=:
#   TEST_PROGRAMS   what tests start; built both plain and with the sanitizers
#   GPU_HELPERS     the same, where there is nvcc; built plain
#   GPU_TESTS       more cmocka programs, to build and run where there is nvcc
CMOCKA := $(BUILD)/cmocka
SANITIZED := $(BUILD)/sanitized
SANITIZE := -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all
# Leaves out C++17's special functions, which <math.h> brings. Reading them is a third of the work.
LEAN := -D_GLIBCXX_BITS_SPECFUN_H
TEST_FLAGS = -Itests -Itests/support -isystem $(CMOCKA)/include
TEST_LIBS = -L$(CMOCKA)/lib -lcmocka -lm

# ONLY=text keeps the tests whose path holds that text.
TESTS := $(basename $(foreach test,$(wildcard tests/*/test_*.c),$(if $(findstring $(ONLY),$(test))$(if $(ONLY),,all),$(test))))

# $(call helpers,TREE,FOLDER): the objects of the folder's sources that are not tests themselves.
helpers = $(call objects,$1,$(filter-out $2/test_%,$(wildcard $2/*.c $2/*.cu)))
link_test = mkdir -p $(@D); $(CXX) $(CXXFLAGS) $(LDFLAGS) $^ $1 -o $@
SUPPORT := $(call helpers,host,tests/support)

$(BUILD)/tests/%: $(OBJ)/host/tests/%.o $$(call helpers,host,tests/$$(*D)) $(SUPPORT) \
    $(filter-out %/command/main.o,$(COMMAND_OBJECTS))
	$(call link_test,$(TEST_LIBS) $(COMMAND_LIBS))

.PHONY: test test-programs gpu-test-programs cmocka lint linters notebooks
cmocka:
	CC='$(CC)' sh tests/get-cmocka.sh $(CMOCKA)
TEST_OBJECTS := $(foreach tree,host $(BACKENDS),$(call objects,$(tree),$(wildcard tests/*/*.c)))
$(TEST_OBJECTS): EXTRA = $(TEST_FLAGS)
$(TEST_OBJECTS): | cmocka

include $(wildcard tests/*/*.mk)

test-programs: model $(TESTS:%=$(BUILD)/%) $(TEST_PROGRAMS)
gpu-test-programs: $(if $(NVCC),gpu $(GPU_HELPERS) $(GPU_TESTS))

# The catalogue's steps give the same code with LEAN. A user's own may not compile with it.
test: STEP_FLAGS = $(if $(wildcard repros/$(*F)/standalone.cu),$(LEAN))

# A step can have only UBSan, since the model checks its accesses. To save time, the sanitized
# programs take the plain steps, except with STRICT.
ifdef PLAIN
$(STEPS:%=$(OBJ)/model/%/step.o): $(OBJ)/%: $(PLAIN)/%
	mkdir -p $(@D); cp $< $@
endif

# The slowest go first, so that no core is left waiting for one at the end.
SLOW_TESTS := $(filter tests/make/% tests/notebooks/% tests/bundle/% tests/programs/%,$(TESTS))

# The tests themselves, the runner and a second copy of the model's programs are built with the
# sanitizers, where the compiler has them.
test: cmocka all gpu-test-programs $(TEST_PROGRAMS)
	flags='$(SANITIZE)'; echo 'int main(void) { return 0; }' | \
	    $(CC) $$flags -x c - -o $(OBJ)/empty 2>/dev/null && $(OBJ)/empty 2>/dev/null || flags=-O1; \
	$(MAKE) test-programs BUILD=$(SANITIZED) PLAIN=$(if $(STRICT),,$(OBJ)) CMOCKA=$(CMOCKA) NVCC= CFLAGS="$$flags" CXXFLAGS="$$flags"
	CC='$(CC)' CXX='$(CXX)' NVCC='$(NVCC)' GPU_HERE='$(GPU_HERE)' sh tests/run.sh $(BUILD) \
	    $(addprefix $(SANITIZED)/,$(SLOW_TESTS) $(filter-out $(SLOW_TESTS),$(TESTS))) $(if $(NVCC),$(GPU_TESTS))

notebooks: model
	BUILD="$$(cd $(BUILD) && pwd)" sh tests/notebooks/refresh.sh README.md docs/*.md \
	    notebooks-as-text/*.md notebooks-as-text/mysteries/*.md

lint: linters
	$(MAKE) test-programs $(if $(COLLECTOR),$(BUILD)/strict/audit/$(notdir $(COLLECTOR))) \
	    BUILD=$(BUILD)/strict CMOCKA=$(CMOCKA) STRICT=yes

named = $(shell find $(TOP_LEVEL) -name '$1')
linters: cmocka
	clang-format --dry-run --Werror $(call named,*.[ch]) $(call named,*.cu) $(call named,*.cuh)
	shellcheck .ci/run notebooks-as-text/mysteries/check $(call named,*.sh)
	ruff check --quiet && ruff format --check --quiet
	echo $(call named,*.py) | xargs -n 1 mypy --no-error-summary
	CUDA_INCLUDE='$(firstword $(dir $(wildcard $(CUDA_DIRS:=/include/cuda_runtime.h))))' \
	    SANITIZER_HOME='$(SANITIZER_HOME)' TEST_FLAGS='$(TEST_FLAGS)' \
	    sh tests/tidy.sh '$(INCLUDES) $(LEAN)' $(call named,*.c) $(call named,*.cu)
