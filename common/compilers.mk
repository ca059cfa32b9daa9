# The compilers, and how a source becomes an object. There are three trees of objects:
#   $(OBJ)/host    no CUDA at all: the command, and most tests
#   $(OBJ)/model   against the CPU model
#   $(OBJ)/gpu     against the CUDA toolkit
# A target can add flags of its own by setting EXTRA. The last section builds the model's compiler.

# ---- Flags

CFLAGS ?= -O2 -g
CXXFLAGS ?= $(CFLAGS)
NVCC ?= $(shell command -v $(if $(CUDA_HOME),'$(CUDA_HOME)/bin/nvcc',nvcc) || \
                command -v $(if $(CUDA_HOME),-- -,/usr/local/cuda/bin/nvcc))
NVCC := $(NVCC)
export CXX

# STRICT=yes is for the kit's own checks. A user's build, and any attempt, never fails on a warning.
ifneq ($(STRICT),)
STRICT_WARNINGS := -Werror -Wpedantic -Wformat=2 -Wundef -Wvla
C_WARNINGS := -Wstrict-prototypes -Wmissing-prototypes
endif
WARNINGS := -Wall -Wextra -Wshadow -Wno-unknown-pragmas $(STRICT_WARNINGS)
INCLUDES := -Icommon -Itools
C_FLAGS := -std=c11 -D_XOPEN_SOURCE=700 $(WARNINGS) $(C_WARNINGS) $(INCLUDES) $(CPPFLAGS) $(CFLAGS)
C11 := $(CC) $(C_FLAGS)
# OpenMP helps the host keep up with a GPU. It is linked statically or not at all, so that an
# installed copy needs nothing but the driver.
OPENMP := $(shell echo 'int main(void) { _Pragma("omp barrier") }' | $(CC) -fopenmp -xc -S - -o - 2>&1 | \
    $(CXX) -xassembler - -l:libgomp.a -ldl -lpthread -o /dev/null 2>/dev/null && echo -fopenmp)
OPENMP_LIBS := $(if $(OPENMP),-l:libgomp.a) -ldl -lpthread

# $(call objects,TREE,SOURCES): their objects in that tree.
objects = $(patsubst %,$(OBJ)/$1/%.o,$(basename $2))
# A recipe's first line, for a file that the user should see being built.
announce = @mkdir -p $(@D); echo '  $@' >&2
# Has the compiler list the headers that an object depends on.
TRACK = -MMD -MP -MF $(@:.o=.d) -MT $@

# ---- The backends. Each has NAME_cc for C, NAME_libs to link with, and NAME_compiler for reports.

BACKENDS := model
# The audit finds a call's line below the frame of CUDA's function, where a tail call leaves none.
model_cc := $(C11) -Icommon/model -fno-optimize-sibling-calls
model_cu_flags := $(WARNINGS) $(INCLUDES) $(CPPFLAGS) $(CXXFLAGS)
model_compiler := $(shell $(CXX) --version | sed q)
# What every program on the model links. The audit's collector is idle unless it is asked for.
COLLECTOR_SHARED := $(wildcard $(addprefix tools/audit/,collect/*.c collect/frameworks/native_frames.c containers/*.c reorder/chain.c))
model_runtime := $(call objects,model,$(wildcard common/model/*.c tools/audit/*/model/*.c) $(COLLECTOR_SHARED))
model_libs := -lm -ldl -lpthread

GPU_HERE := $(wildcard /dev/nvidiactl /dev/dxg)
ifneq ($(NVCC),)
BACKENDS += gpu
CUDA_HOME ?= $(abspath $(dir $(realpath $(shell command -v $(NVCC))))..)
CUDA_DIRS := $(filter-out /usr,$(CUDA_HOME) $(wildcard $(CUDA_HOME)/targets/*))
CUDA_LIB_DIRS := $(wildcard $(CUDA_DIRS:=/lib64) $(CUDA_DIRS:=/lib))
# `make test` builds for the GPU that is present alone, if all here are of one kind that nvcc knows.
ifneq ($(and $(GPU_HERE),$(filter test,$(MAKECMDGOALS))),)
GPU_KINDS := $(sort $(shell nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | tr -d .))
PRESENT_GPU := $(if $(word 2,$(GPU_KINDS)),,$(filter sm_$(GPU_KINDS),$(shell $(NVCC) --list-gpu-code)))
endif
# With no GPU, `make test`, `run` and `try` only show that the programs build, and one generation is
# enough for that. A build that has all of them already is left so.
ONE_GENERATION := $(if $(GPU_HERE),$(PRESENT_GPU),sm_90)
OTHER_GOALS := $(filter-out check test run try,$(or $(MAKECMDGOALS),all))
ifeq ($(if $(ONE_GENERATION),,none)$(OTHER_GOALS)$(shell grep -ls compute_75 $(OBJ)/gpu.flags),)
export GENCODE ?= -arch=$(ONE_GENERATION)
endif
# Machine code for each GPU generation, and PTX from both sides of sm_90 for the driver to compile.
NEWER_GPUS := $(shell $(NVCC) --list-gpu-code | sed -n 's/^sm_1[0-9]0$$/&,/p' | tr -d '\n')
GENCODE ?= -gencode 'arch=compute_75,code=[sm_75,sm_80,compute_75]' \
           -gencode 'arch=compute_90,code=[sm_90,$(NEWER_GPUS)compute_90]'
gpu_cc := $(C11) $(OPENMP) $(addprefix -isystem ,$(wildcard $(CUDA_DIRS:=/include)))
# The audit finds the line that launched a kernel on the stack, where a tail call leaves none.
gpu_cu := $(NVCC) -x cu -O2 -g -Xcompiler -fno-optimize-sibling-calls $(GENCODE) $(INCLUDES) $(NVCCFLAGS)
gpu_libs := $(addprefix -L,$(CUDA_LIB_DIRS)) -lcudart_static -lrt $(OPENMP_LIBS)
gpu_compiler := nvcc $(shell $(NVCC) --version | sed -n 's/.*, V//p')
# The GPUs that get machine code, such as "sm_80 sm_90", however the flags ask for them.
machine_code = $(shell $(gpu_cu) --dryrun -c /dev/null 2>&1 | sed -n 's/.*ptxas.* -arch=\(sm_[0-9a-z]*\).*/\1/p')
endif

# With no GPU here, `make run` spares you the minute that nvcc takes, but leaves nothing stale.
RUNNABLE := $(if $(GPU_HERE)$(wildcard $(BUILD)/gpu),$(BACKENDS),model)

# ---- From a source to an object

# A .flags file changes when its TEXT does, so that new flags or a new compiler rebuild.
.PHONY: FORCE
%.flags: FORCE
	mkdir -p $(@D); printf '%s\n' "$$TEXT" | cmp -s - $@ || printf '%s\n' "$$TEXT" >$@
HOST_TEXT = $(C11) $(shell $(CC) --version | sed q) $(LDFLAGS)
$(OBJ)/host.flags: export TEXT = $(HOST_TEXT)
$(OBJ)/model.flags: export TEXT = $(HOST_TEXT) $(CXX) $(model_cu_flags) $(model_compiler)
$(OBJ)/gpu.flags: export TEXT = $(HOST_TEXT) $(gpu_cu) $(gpu_compiler) $(gpu_libs)

$(OBJ)/host/%.o: %.c $(OBJ)/host.flags
	mkdir -p $(@D); $(C11) $(EXTRA) $(TRACK) -c $< -o $@
$(OBJ)/model/%.o: %.c $(OBJ)/model.flags
	mkdir -p $(@D); $(model_cc) $(EXTRA) $(TRACK) -c $< -o $@
$(OBJ)/model/%.o: %.cu $(OBJ)/model.flags $$(model_compiler_files)
	mkdir -p $(@D); $(model_compile) $@ $< $(model_cu_flags) $(TRACK)
$(OBJ)/gpu/%.o: %.c $(OBJ)/gpu.flags
	mkdir -p $(@D); $(gpu_cc) $(EXTRA) $(TRACK) -c $< -o $@
$(OBJ)/gpu/%.o: %.cu $(OBJ)/gpu.flags
	mkdir -p $(@D); $(gpu_cu) $(TRACK) -c $< -o $@

# ---- The folder that compiles CUDA for the CPU model. It can be moved, and is installed as it is.

TOOLKIT := $(BUILD)/toolkit
model_compile := $(TOOLKIT)/compile
model_compiler_files := $(model_compile) $(TOOLKIT)/rewrite $(TOOLKIT)/lacking.txt \
    $(patsubst common/model/%,$(TOOLKIT)/include/%,$(wildcard common/model/*.h common/model/cooperative_groups/*.h))
KIT += $(model_compiler_files) $(TOOLKIT)/libmodel.a

$(TOOLKIT)/include/%.h: common/model/%.h
	mkdir -p $(@D); cp $< $@
$(TOOLKIT)/lacking.txt: common/model/compiler/lacking.txt
	mkdir -p $(@D); cp $< $@
# A library that was built with sanitizers has to be linked with them.
$(model_compile): common/model/compiler/compile.sh $(OBJ)/model.flags
	mkdir -p $(@D); sed 's/@SANITIZERS@/$(filter -fsanitize=%,$(CFLAGS))/' $< >$@; chmod +x $@
REWRITE_OBJECTS := $(call objects,host,$(wildcard common/model/compiler/*.c) common/base/arena.c common/base/text.c)
$(TOOLKIT)/rewrite: $(REWRITE_OBJECTS)
	mkdir -p $(@D); $(CC) $(CFLAGS) $(LDFLAGS) $^ -o $@
$(TOOLKIT)/libmodel.a: $(model_runtime)
	mkdir -p $(@D); rm -f $@; $(AR) qcs $@ $^
