# The tests, and the checks on the tree itself. In order: which tests there are, the targets that
# run them, the linters, how a test is linked, and what each folder of tests needs besides.
CMOCKA := $(BUILD)/cmocka
SANITIZED := $(BUILD)/sanitized
SANITIZE := -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all
# Leaves out C++17's special functions, which <math.h> brings. Reading them is a third of the work.
LEAN := -D_GLIBCXX_BITS_SPECFUN_H

# ---- Which tests there are

# Each test_*.c is a cmocka program. ONLY=text keeps those whose path holds that text.
ALL_TESTS := $(sort $(shell find tests -name 'test_*.c'))
TESTS := $(basename $(if $(ONLY),$(foreach test,$(ALL_TESTS),$(if $(findstring $(ONLY),$(test)),$(test))),$(ALL_TESTS)))

# `make check` leaves out the tests that compile something, or that start a CUDA program.
NEED_A_BUILD := $(addprefix tests/,make/test_build make/test_install make/test_try notebooks/% programs/% \
    model/test_kernel_compiler model/test_kernel_programs audit/test_against \
    $(addprefix audit/collect/test_,hand_overs holds host_side long_run machine_code model mocked_gpu ordering patching scenes source_lines \
        labels line_table native_frames python_frames torch_allocator) \
    $(addprefix audit/extract/test_,on_gpu refusals replayer) \
    wrongrows/bundle/% $(addprefix wrongrows/test_,audit audit_results doctor learn model ranks reorder survey watch))
# It also leaves out these, which start the command too often to be quick.
START_OFTEN := $(addprefix tests/wrongrows/test_,compare completion faults run try)
QUICK_TESTS := $(filter-out $(NEED_A_BUILD) $(START_OFTEN),$(TESTS))

# The slowest go first, so that no core is left waiting for one at the end. TEST:N runs as N
# processes, so no test in it may depend on an earlier one.
SLOWEST := $(addprefix tests/,make/test_build make/test_try make/test_install audit/collect/test_scenes:3 audit/test_engine:4 \
    wrongrows/bundle/test_standalones:4 wrongrows/bundle/test_bundle:4 notebooks/test_notebooks:6 \
    programs/test_catalogue:5 programs/test_instruments:2 notebooks/test_mysteries:3 \
    audit/extract/test_replayer:2 wrongrows/bundle/test_new wrongrows/bundle/test_own_code audit/collect/test_model:2)
in_order = $(foreach slow,$(SLOWEST),$(if $(filter $(firstword $(subst :, ,$(slow))),$1),$(slow))) \
    $(filter-out $(subst :, ,$(SLOWEST)),$1)

# ---- `make check` and `make test`

# The folders' sections, below, add to these lists:
#   TEST_PROGRAMS   what tests start; built both plain and with the sanitizers
#   GPU_HELPERS     the same, where there is nvcc; built plain
#   GPU_TESTS       more cmocka programs, to build and run where there is nvcc
.PHONY: check test quick-programs test-programs sanitized-programs gpu-test-programs cmocka

MAKE_STARTED := $(shell date +%s.%N)
run_tests = CC='$(CC)' CXX='$(CXX)' NVCC='$(NVCC)' MAKE_STARTED=$(MAKE_STARTED) sh tests/run.sh $(BUILD) \
    $(addprefix $(SANITIZED)/,$(call in_order,$1))

# The tests, the command and a second copy of the model's programs are built with the sanitizers,
# where the compiler has them.
make_sanitized = flags='$(SANITIZE)'; echo 'int main(void) { return 0; }' | \
    $(CC) $$flags -x c - -o $(CMOCKA)/empty 2>/dev/null && $(CMOCKA)/empty 2>/dev/null || flags=-O1; \
    $(MAKE) BUILD=$(SANITIZED) CMOCKA=$(CMOCKA) NVCC= CFLAGS="$$flags" CXXFLAGS="$$flags"

check: cmocka $(BUILD)/tests/stand-ins/program | $(filter test,$(MAKECMDGOALS))
	+$(make_sanitized) quick-programs
	$(call run_tests,$(QUICK_TESTS))
quick-programs: $(BUILD)/wrongrows $(QUICK_TESTS:%=$(BUILD)/%)

test: sanitized-programs all gpu-test-programs $$(TEST_PROGRAMS)
	GPU_HERE='$(GPU_HERE)' $(call run_tests,$(TESTS)) $(if $(NVCC),$(GPU_TESTS))
sanitized-programs: cmocka model
	+$(make_sanitized) test-programs PLAIN=$(if $(STRICT),,$(OBJ))
test-programs: model $(TESTS:%=$(BUILD)/%) $$(TEST_PROGRAMS)
gpu-test-programs: $$(if $$(NVCC),gpu $$(GPU_HELPERS) $$(GPU_TESTS))

# The catalogue's steps give the same code with LEAN. A user's own may not compile with it.
test: STEP_FLAGS = $(if $(wildcard repros/$(*F)/standalone.cu),$(LEAN))

# A step can have only UBSan, since the model checks its accesses. To save time, the sanitized
# programs take the plain steps, except with STRICT.
ifdef PLAIN
$(STEPS:%=$(OBJ)/model/%/step.o): $(OBJ)/%: $(PLAIN)/%
	mkdir -p $(@D); cp $< $@
endif

cmocka:
	CC='$(CC)' sh tests/get-cmocka.sh $(CMOCKA)

# ---- `make lint` and `make notebooks`

.PHONY: lint linters notebooks
lint: linters
	$(MAKE) test-programs $(if $(COLLECTOR),$(BUILD)/strict/audit/$(notdir $(COLLECTOR))) \
	    BUILD=$(BUILD)/strict CMOCKA=$(CMOCKA) STRICT=yes

named = $(shell find $(TOP_LEVEL) -name '$1')
linters: cmocka
	clang-format --dry-run --Werror $(call named,*.[ch]) $(call named,*.cu) $(call named,*.cuh)
	shellcheck .ci/run notebooks-as-text/mysteries/check $(call named,*.sh)
	ruff check --quiet $(call named,*.py) && ruff format --check --quiet $(call named,*.py)
	echo $(filter-out tests/%,$(call named,*.py)) | xargs -n 1 mypy --no-error-summary
	CUDA_INCLUDE='$(firstword $(dir $(wildcard $(CUDA_DIRS:=/include/cuda_runtime.h))))' \
	    SANITIZER_HOME='$(SANITIZER_HOME)' TEST_FLAGS='$(TEST_FLAGS)' \
	    sh tests/tidy.sh '$(INCLUDES) $(LEAN)' $(call named,*.c) $(call named,*.cu)

notebooks: model
	BUILD="$$(cd $(BUILD) && pwd)" sh tests/notebooks/refresh.sh README.md docs/*.md \
	    docs/internals/*.md notebooks-as-text/*.md notebooks-as-text/mysteries/*.md

# ---- How a test is linked

TEST_FLAGS = -Itests -Itests/support -isystem $(CMOCKA)/include
# The wrapper, in tests/support/lanes.c, picks the tests that run.sh asks for.
TEST_LIBS = -Xlinker --wrap=_cmocka_run_group_tests -L$(CMOCKA)/lib -lcmocka -lm
TEST_SOURCES := $(wildcard tests/support/*.c $(addsuffix *.c,$(sort $(dir $(ALL_TESTS)))))
TEST_OBJECTS := $(foreach tree,host $(BACKENDS),$(call objects,$(tree),$(TEST_SOURCES)))
$(TEST_OBJECTS): EXTRA = $(TEST_FLAGS)
$(TEST_OBJECTS): | cmocka

# $(call helpers,TREE,FOLDER): the objects of the folder's sources that are not tests themselves.
helpers = $(call objects,$1,$(filter-out $2/test_%,$(wildcard $2/*.c $2/*.cu)))
link_test = mkdir -p $(@D); $(CXX) $(CXXFLAGS) $(LDFLAGS) $^ $1 -o $@
SUPPORT := $(call helpers,host,tests/support)

# A test gets its folder's other sources, tests/support, and the command's objects.
$(BUILD)/tests/%: $(OBJ)/host/tests/%.o $$(call helpers,host,tests/$$(*D)) $(SUPPORT) \
    $(filter-out %/wrongrows/main.o,$(COMMAND_OBJECTS))
	$(call link_test,$(TEST_LIBS) $(COMMAND_LIBS))

# ---- tests/harness

# The row check is tested as a GPU's programs have it, with threads.
ROW_CHECK := $(OBJ)/host/common/tally.o $(OBJ)/host/common/rows.o
$(ROW_CHECK): EXTRA = $(OPENMP)
$(BUILD)/tests/harness/test_tally: $(OBJ)/host/tests/harness/test_tally.o $(ROW_CHECK) $(SUPPORT)
	$(call link_test,$(TEST_LIBS) $(OPENMP_LIBS))

# ---- tests/model

# These tests link the model in place of the command. The conformance tests also run on a GPU.
$(BUILD)/tests/model/%: $(OBJ)/model/tests/model/%.o $(call helpers,model,tests/model) $(model_runtime) $(SUPPORT)
	$(call link_test,$(TEST_LIBS) $(model_libs))

GPU_TESTS += $(patsubst tests/model/%,$(BUILD)/tests/gpu/%,$(filter tests/model/test_conformance%,$(TESTS)))
$(BUILD)/tests/gpu/%: $(OBJ)/gpu/tests/model/%.o $(call helpers,gpu,tests/model) $(SUPPORT)
	$(call link_test,$(TEST_LIBS) $(gpu_libs))

$(BUILD)/tests/model/test_kernel_rewrite: $(filter-out %/main.o,$(REWRITE_OBJECTS))

# ---- tests/programs

# Programs whose step commits whichever fault a test asks for.
TEST_PROGRAMS += $(BUILD)/tests/probe-model $(BUILD)/tests/floats-model
GPU_HELPERS += $(BUILD)/tests/probe-gpu $(BUILD)/tests/floats-gpu
probe = $(addprefix $(OBJ)/$1/,tests/programs/$*/main.o tests/programs/$*/faults.o repros.variant.o) $($1_harness)
$(BUILD)/tests/probe-model $(BUILD)/tests/floats-model: $(BUILD)/tests/%-model: $$(call probe,model)
	$(call link_test,$(model_libs))
$(BUILD)/tests/probe-gpu $(BUILD)/tests/floats-gpu: $(BUILD)/tests/%-gpu: $$(call probe,gpu)
	$(call link_test,$(gpu_libs))

# attempts/BUG.cu holds several steps for one bug, so that they cost one compilation.
TRIED := $(basename $(notdir $(wildcard tests/programs/attempts/*.cu)))
$(OBJ)/model/tests/programs/attempts/%.o: tests/programs/attempts/%.cu $(MODEL_TOOLS)
	mkdir -p $(@D); $(model_compile) $@ $< $(model_cu_flags) -Irepros/$* $(TRACK)
attempt_parts = $(OBJ)/model/repros/$*/main.o $(OBJ)/model/attempt.variant.o $(model_harness) $(attempt_checks)
$(TRIED:%=$(BUILD)/tests/attempts/%): $(BUILD)/tests/attempts/%: $(OBJ)/model/tests/programs/attempts/%.o \
    $$(attempt_parts)
	$(call link_test,$(ATTEMPT_WRAPS) $(model_libs))

# Each fix, linked as an attempt is. A user's own bug need not link so.
$(BUILD)/tests/fixes/%: $(OBJ)/model/fixed/%/step.o $$(attempt_parts)
	-rm -f $@; $(call link_test,$(ATTEMPT_WRAPS) $(model_libs))

# These are run many times, and so are built without the sanitizers alone.
.PHONY: verdict-programs
verdict-programs: $(TRIED:%=$(BUILD)/tests/attempts/%) $(patsubst fixed/%,$(BUILD)/tests/fixes/%,$(filter fixed/%,$(STEPS)))
test: verdict-programs

# ---- tests/wrongrows

# The program that stands in for every bug's.
TEST_PROGRAMS += $(BUILD)/tests/stand-ins/program
$(BUILD)/tests/stand-ins/program: $(call objects,host,tests/wrongrows/stand-ins/program.c \
    common/base/result.c common/base/csv.c common/base/text.c common/base/arena.c)
	$(link_test)

# The survey on the CPU model, behind a layer that makes it the faulty driver which a test asks for.
TEST_PROGRAMS += $(BUILD)/tests/stand-ins/survey
DRIVER_CALLS := $(shell grep ^WRAP tests/wrongrows/stand-ins/driver.c | cut -c6- | cut -d, -f1)
$(BUILD)/tests/stand-ins/survey: $(OBJ)/model/tests/wrongrows/stand-ins/driver.o $$(call survey_parts,model)
	$(call link_test,$(DRIVER_CALLS:%=-Xlinker --wrap=%) $(model_libs))

AUDITED_FIXTURES := $(addprefix $(BUILD)/tests/,worker namesakes)
TEST_PROGRAMS += $(AUDITED_FIXTURES)
$(AUDITED_FIXTURES): $(BUILD)/tests/%: $(OBJ)/model/tests/wrongrows/fixtures/%.o $(model_runtime)
	$(call link_test,$(model_libs))

# ---- tests/wrongrows/bundle

# Both variants of each standalone.cu, as $(BUILD)/tests/standalone/BACKEND/VARIANT/BUG.
STANDALONE_BUGS := $(patsubst repros/%/standalone.cu,%,$(wildcard repros/*/standalone.cu))
standalones = $(foreach variant,repros fixed,$(STANDALONE_BUGS:%=$(BUILD)/tests/standalone/$1/$(variant)/%))
standalone_source = repros/$(notdir $*)/standalone.cu
is_fixed = $(filter fixed/%,$*)

# One that uses CUDA which the model lacks becomes a script that skips. No test reads their lines.
$(call standalones,model): $(BUILD)/tests/standalone/model/%: $$(standalone_source) \
    $(model_compiler_files) $(TOOLKIT)/libmodel.a
	mkdir -p $(@D); $(model_compile) $@.o $< $(model_cu_flags) -O1 -g0 $(if $(is_fixed),-DFIXED) 2>$@.said; \
	case $$? in \
	0) cat $@.said >&2; $(model_compile) --link $@ $@.o -s ;; \
	3) printf '#!/bin/sh\nexit 77\n' >$@ && chmod +x $@ ;; \
	*) cat $@.said >&2; exit 1 ;; \
	esac

# -arch=native would start CUDA for each file, only to ask which GPU is here.
$(call standalones,gpu): $(BUILD)/tests/standalone/gpu/%: $$(standalone_source) $(OBJ)/gpu.flags
	mkdir -p $(@D); $(NVCC) -O2 -arch=$(or $(PRESENT_GPU),native) $(LEAN) $(NVCCFLAGS) $(if $(is_fixed),-DFIXED) $< -o $@

# With no GPU to run on, nvcc stops at PTX, for a quarter of the time. The variants take targets
# either side of sm_90.
$(call standalones,ptx): $(BUILD)/tests/standalone/ptx/%: $$(standalone_source) $(OBJ)/gpu.flags
	mkdir -p $(@D); $(NVCC) -ptx $(LEAN) $(NVCCFLAGS) $(if $(is_fixed),-arch=sm_90 -DFIXED,-arch=sm_75) $< -o $@

.PHONY: standalones nvcc-standalones
standalones: $(call standalones,model) $(if $(GPU_HERE),nvcc-standalones)
nvcc-standalones: $(if $(NVCC),$(call standalones,$(if $(GPU_HERE),gpu,ptx)))
test: $(if $(filter tests/wrongrows/bundle/test_standalones,$(TESTS)),standalones)

# ---- tests/audit

TEST_PROGRAMS += $(BUILD)/tests/loops
$(OBJ)/model/tests/audit/loops/loops.o: EXTRA = -g
$(BUILD)/tests/loops: $(OBJ)/model/tests/audit/loops/loops.o $(model_runtime)
	$(call link_test,$(model_libs))

# ---- tests/audit/collect

$(addprefix $(BUILD)/tests/audit/collect/test_,collect guards labels tracing) $(BUILD)/tests/audit/test_steady: \
    $(call objects,host,$(filter tools/audit/collect/%,$(COLLECTOR_SHARED)))
$(BUILD)/tests/audit/collect/test_empty_function: $(call objects,host,tools/audit/collect/empty_function.c)
$(BUILD)/tests/audit/collect/test_torch_version: $(call objects,host,tools/audit/collect/frameworks/torch_version.c)
$(BUILD)/tests/audit/collect/test_elf_symbols: $(call objects,host,tools/audit/collect/frameworks/elf_symbols.c)
$(BUILD)/tests/audit/collect/test_python_frames: $(call objects,host,tools/audit/collect/frameworks/python_frames.c)
$(BUILD)/tests/audit/collect/test_machine_code: \
    $(call objects,host,$(patsubst %,tools/audit/collect/gpu/%.c,machine_code constants cubin registers signs))
$(BUILD)/tests/audit/collect/test_line_table: $(call objects,host,$(patsubst %,tools/audit/collect/gpu/%.c,line_table cubin))
$(BUILD)/tests/audit/collect/test_tensor_map: $(call objects,host,tools/audit/collect/gpu/tensor_map.c)

# The scenes run on the CPU model too.
TEST_PROGRAMS += $(BUILD)/tests/model-scenes $(BUILD)/tests/model-long-run
$(BUILD)/tests/model-long-run: $(OBJ)/model/tests/audit/collect/long-run/long_run.o $(model_runtime)
	$(call link_test,$(model_libs))
$(BUILD)/tests/model-scenes: $(call objects,model,$(wildcard tests/audit/collect/scenes/*.cu)) $(model_runtime)
	$(call link_test,$(model_libs))

ifdef COLLECTOR
# One cubin for each generation of GPU that the toolkit knows.
GENERATIONS := $(filter sm_75 sm_80 sm_90 sm_100 sm_120,$(shell $(NVCC) --list-gpu-code))
GPU_HELPERS += $(BUILD)/tests/scenes $(BUILD)/tests/long-run $(GENERATIONS:%=$(BUILD)/tests/machine-code/%.cubin) \
    $(addprefix $(BUILD)/tests/machine-code/,separate/sm_90.cubin linked/sm_90.cubin debug/sm_90.cubin)

$(BUILD)/tests/machine-code/%.cubin: tests/audit/collect/machine-code/kernels.cu $(OBJ)/gpu.flags
	mkdir -p $(@D); $(NVCC) -cubin -arch=$* $(NVCCFLAGS) $< -o $@
$(BUILD)/tests/machine-code/separate/sm_90.cubin: tests/audit/collect/machine-code/kernels.cu $(OBJ)/gpu.flags
	mkdir -p $(@D); $(NVCC) -cubin -arch=sm_90 -rdc=true $(NVCCFLAGS) $< -o $@
$(BUILD)/tests/machine-code/debug/sm_90.cubin: tests/audit/collect/machine-code/kernels.cu $(OBJ)/gpu.flags
	mkdir -p $(@D); $(NVCC) -cubin -arch=sm_90 -G $(NVCCFLAGS) $< -o $@
$(BUILD)/tests/machine-code/linked/sm_90.cubin: $(BUILD)/tests/machine-code/separate/sm_90.cubin
	mkdir -p $(@D); $(NVCC) -cubin -arch=sm_90 -dlink $< -o $@

# The collector with no run path, and mocks of all that is round it. One mock is of another release.
MOCKED := $(BUILD)/tests/mocked
GPU_HELPERS += $(addprefix $(MOCKED)/,program switches libwrongrows-audit.so driver/libcuda.so.1 \
    fitting/libsanitizer-public.so other/libsanitizer-public.so)
MOCKS := tests/audit/collect/mock
MOCK_INPUTS := $(MOCKS)/mock.h tools/audit/collect/gpu/libraries.h $(OBJ)/sanitizer.flags
mock_cc = mkdir -p $(@D); $(filter-out $(OPENMP),$(gpu_cc)) $(SANITIZER_FLAGS) $(filter %.c,$^) -o $@
$(MOCKED)/libwrongrows-audit.so: $(COLLECTOR_OBJECTS) $(BUILD)/audit/count-callbacks
	mkdir -p $(@D); cp $(BUILD)/audit/count-callbacks $(@D)
	$(CC) -shared $(CFLAGS) $(LDFLAGS) $(filter %.o,$^) -ldl -lpthread -o $@
$(MOCKED)/driver/libcuda.so.1: $(MOCKS)/libcuda.c $(MOCKS)/defaults.c $(MOCK_INPUTS)
	$(mock_cc) -shared -fPIC
$(MOCKED)/%/libsanitizer-public.so: $(MOCKS)/libsanitizer.c $(MOCKS)/defaults.c $(MOCK_INPUTS)
	$(mock_cc) -shared -fPIC -Wl,-soname,$(@F) -DMORE_CALLBACKS=$(if $(filter other,$*),300,0)
$(MOCKED)/program $(MOCKED)/switches: $(MOCKED)/%: $(MOCKS)/%.c $(MOCK_INPUTS)
	$(mock_cc) -ldl

$(BUILD)/tests/long-run: tests/audit/collect/long-run/long_run.cu $(OBJ)/gpu.flags
	mkdir -p $(@D); $(gpu_cu) $< -o $@
$(BUILD)/tests/scenes: $(wildcard tests/audit/collect/scenes/*) $(OBJ)/gpu.flags
	mkdir -p $(@D); $(gpu_cu) -Xcompiler -gdwarf-4 $(filter %.cu,$^) -o $@
endif

# ---- tests/audit/extract

# Mocks of the driver, and of a program under the GPU's collector. They need cuda.h from CUDA 12.4 on.
ifneq ($(NEW_ENOUGH),)
GPU_HELPERS += $(addprefix $(BUILD)/tests/mock/,libcuda.so.1 program compute-sanitizer)
endif

$(BUILD)/tests/mock/libcuda.so.1: tests/audit/extract/mock/libcuda.c tests/audit/extract/mock/kernels.h
	mkdir -p $(@D); $(filter-out $(OPENMP),$(gpu_cc)) -shared -fPIC -Wl,-soname,$(@F) $< -o $@
	ln -sfn $(firstword $(dir $(wildcard $(CUDA_DIRS:=/include/cuda.h))) /usr/include) $(@D)/include
$(BUILD)/tests/mock/compute-sanitizer: tests/audit/extract/mock/compute-sanitizer
	mkdir -p $(@D); cp $< $@
$(BUILD)/tests/mock/program: tests/audit/extract/mock/program.c tests/audit/extract/mock/kernels.h \
    tools/audit/extract/saving.h $(call objects,host,$(COLLECTOR_SHARED))
	mkdir -p $(@D); $(C11) $(LDFLAGS) $(filter-out %.h,$^) -ldl -lpthread -o $@

ifdef COLLECTOR
GPU_HELPERS += $(BUILD)/tests/state $(BUILD)/tests/streams
$(BUILD)/tests/state $(BUILD)/tests/streams: $(BUILD)/tests/%: tests/audit/extract/scenes/%.cu $(OBJ)/gpu.flags
	mkdir -p $(@D); $(gpu_cu) $< -o $@
endif
