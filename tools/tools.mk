# The tools: the command, the audit's collector for a GPU, the survey, and the measurements.

# ---- The command, which never links CUDA

COMMAND_FOLDERS := common/base tools/system tools/wrongrows $(addprefix tools/wrongrows/,bundle doctor learn reports results run) \
    $(addprefix tools/audit/,against checks containers extract launch memory order recording reorder report)
COMMAND_OBJECTS := $(call objects,host,$(wildcard $(COMMAND_FOLDERS:=/*.c)))
# The C++ library demangles kernels' names.
COMMAND_LIBS := -lstdc++ -lm -ldl
KIT += $(BUILD)/wrongrows
$(BUILD)/wrongrows: $(COMMAND_OBJECTS)
	$(announce)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(COMMAND_LIBS) -o $@.new && mv $@.new $@

# The manual page and the shells' completion, at their usual paths under a prefix.
MANUAL_PAGE := share/man/man1/wrongrows.1
COMPLETIONS := share/bash-completion/completions/wrongrows share/zsh/site-functions/_wrongrows \
    share/fish/vendor_completions.d/wrongrows.fish
SHARED_FILES := $(MANUAL_PAGE) $(COMPLETIONS)
KIT += $(addprefix $(BUILD)/,$(SHARED_FILES))
$(BUILD)/$(MANUAL_PAGE): $(BUILD)/wrongrows
	mkdir -p $(@D); $< manual >$@
$(addprefix $(BUILD)/,$(COMPLETIONS)): $(BUILD)/share/%: $(BUILD)/wrongrows
	mkdir -p $(@D); $< completion $(firstword $(subst -, ,$(subst /, ,$*))) >$@

$(OBJ)/host/tools/audit/checks/known_issues.o: tools/audit/checks/known-issues.txt

$(OBJ)/version.flags: export TEXT = $(VERSION) $(COMMIT)
$(OBJ)/host/tools/system/version.o: $(OBJ)/version.flags
$(OBJ)/host/tools/system/version.o: EXTRA = -DVERSION='"$(VERSION)"' -DCOMMIT='"$(or $(COMMIT),unknown)"'

# What `wrongrows bundle` makes its bundles from.
SOURCES += $(wildcard common/*.[ch] common/base/exit_codes.h tools/wrongrows/bundle/template/*.c \
    tools/audit/extract/replay/*.[ch])

# ---- The audit's collector for a GPU

# The library that `audit` and `reorder` inject into a program on a GPU. It is built where the
# toolkit is 12.4 or later and NVIDIA's Sanitizer API is found: in the toolkit, in the Python
# package nvidia-cuda-sanitizer-api, or under SANITIZER_HOME.
ifneq ($(NVCC),)
SANITIZER_PLACES = $(CUDA_HOME)/compute-sanitizer $(CUDA_DIRS) /usr/lib/nvidia-cuda-toolkit/compute-sanitizer \
    $(wildcard $(shell python3 -c 'import nvidia; print(*(p + f for f in ("/*/compute-sanitizer", "/*") for p in nvidia.__path__))' 2>/dev/null))
SANITIZER_HOME ?= $(firstword $(patsubst %/include/sanitizer.h,%,$(wildcard $(SANITIZER_PLACES:=/include/sanitizer.h))))
SANITIZER_HOME := $(SANITIZER_HOME)
NEW_ENOUGH := $(shell $(NVCC) --version | grep -E 'release (12\.[4-9]|1[3-9]|[2-9][0-9])')
endif

ifneq ($(and $(SANITIZER_HOME),$(NEW_ENOUGH)),)
COLLECTOR := $(BUILD)/audit/libwrongrows-audit.so
GPU_KIT += $(COLLECTOR) $(BUILD)/audit/count-callbacks
COLLECTOR_OBJECTS := $(call objects,gpu,$(COLLECTOR_SHARED) \
    $(wildcard $(addprefix tools/audit/,*/gpu/*.c collect/frameworks/*.c collect/inject/*.c)))
PATCHES := $(OBJ)/gpu/tools/audit/collect/gpu/patches.fatbin

# What this release of the API can do. sanitizer_release.c refuses a library that differs in it.
sanitizer_has = $(shell grep -cm1 $1 $(SANITIZER_HOME)/include/sanitizer_patching.h)
SANITIZER_LIBRARY := $(firstword $(wildcard $(addprefix $(SANITIZER_HOME),/libsanitizer-public.so /lib/libsanitizer-public.so)))
SANITIZER_FLAGS := -isystem $(SANITIZER_HOME)/include -DTRACES_MAP_LOADS=$(call sanitizer_has,_TMA_LOAD) \
    -DTRACES_BULK_COPIES=$(call sanitizer_has,_BULK_REDUCTION_) -DPASSES_STORE_MASK=$(call sanitizer_has,hasCpMask) \
    -DPASSES_ZERO_FILL=$(call sanitizer_has,zFillSize) \
    -DBUILT_SANITIZER_BYTES=$(if $(SANITIZER_LIBRARY),$(shell wc -c <$(SANITIZER_LIBRARY)),0)

$(PATCHES): tools/audit/collect/gpu/patches.cu $(wildcard tools/audit/collect/shadow*.h) tools/audit/recording/recording.h $(OBJ)/gpu.flags
	mkdir -p $(@D); $(gpu_cu) $(SANITIZER_FLAGS) --fatbin --compile-as-tools-patch $< -o $@
$(OBJ)/gpu/tools/audit/collect/gpu/patching.o: $(PATCHES)
DELAYS := $(dir $(PATCHES))delays.fatbin
$(DELAYS): $(addprefix tools/audit/reorder/gpu/,delays.cu board.h) $(OBJ)/gpu.flags
	mkdir -p $(@D); $(gpu_cu) --fatbin $< -o $@
$(OBJ)/gpu/tools/audit/reorder/gpu/delay_kernels.o: $(DELAYS)
$(COLLECTOR_OBJECTS): EXTRA = -fPIC -fvisibility=hidden -ftree-vectorize $(SANITIZER_FLAGS) -Wa,-I$(dir $(PATCHES))

PROBE_OBJECT := $(OBJ)/gpu/tools/audit/collect/probe/count_callbacks.o
$(PROBE_OBJECT): EXTRA = $(SANITIZER_FLAGS)
$(BUILD)/audit/count-callbacks: $(PROBE_OBJECT)
	mkdir -p $(@D); $(CC) $(CFLAGS) $(LDFLAGS) $^ -ldl -o $@

$(OBJ)/sanitizer.flags: export TEXT = $(SANITIZER_FLAGS) $(shell cksum <$(SANITIZER_HOME)/include/sanitizer_callbacks.h)
$(COLLECTOR_OBJECTS) $(PATCHES) $(PROBE_OBJECT): $(OBJ)/sanitizer.flags

# The run path is where it looks for the Sanitizer API, besides LD_LIBRARY_PATH. A package leaves
# out the folders of its own build.
SANITIZER_RUN_PATH ?= $(abspath $(SANITIZER_HOME)) $(abspath $(SANITIZER_HOME))/lib
$(COLLECTOR): $(COLLECTOR_OBJECTS) | $(BUILD)/audit/count-callbacks
	$(announce)
	$(CC) -shared $(CFLAGS) $(LDFLAGS) $^ -ldl -lpthread -o $@ \
	    -Wl,--enable-new-dtags $(SANITIZER_RUN_PATH:%=-Xlinker -rpath=%) \
	    -Wl,-rpath,/usr/local/cuda/compute-sanitizer:/usr/lib/nvidia-cuda-toolkit/compute-sanitizer
endif

# ---- The survey

# The program behind `wrongrows survey`, $(BUILD)/BACKEND/survey. It has a main() of its own, and
# takes from an archive of the harness only what it calls: the options, the platform and the output.
model: $(BUILD)/model/survey
GPU_KIT += $(BUILD)/gpu/survey

survey_parts = $(call objects,$1,$(wildcard tools/survey/*.c tools/survey/*.cu)) $(OBJ)/$1/harness.a $($1_runtime)
$(OBJ)/%/harness.a: $$(call objects,$$*,$$(HARNESS))
	rm -f $@; $(AR) qcs $@ $^
$(BACKENDS:%=$(BUILD)/%/survey): $(BUILD)/%/survey: $$(call survey_parts,$$*)
	$(announce); rm -f $@
	$(CXX) $(CXXFLAGS) $(LDFLAGS) $^ $($*_libs) -o $@

# ---- The program that `wrongrows doctor` audits

model: $(BUILD)/model/tiny-race
GPU_KIT += $(BUILD)/gpu/tiny-race
$(BACKENDS:%=$(BUILD)/%/tiny-race): $(BUILD)/%/tiny-race: $(OBJ)/%/tools/doctor/tiny_race.o $$($$*_runtime)
	$(announce); $(CXX) $(CXXFLAGS) $(LDFLAGS) $^ $($*_libs) -o $@

# ---- `make bench` and `make plots`

SCRIPTS := tools/measure
.PHONY: bench plots

plots: model
	sh $(SCRIPTS)/plots.sh $(BUILD)

bench: $(RUNNABLE) $(BUILD)/tests/timed $(if $(filter gpu,$(RUNNABLE)),$(BUILD)/tests/floor $(BUILD)/tests/large)
	sh $(SCRIPTS)/bench.sh $(BUILD) $(ARGS)

$(BUILD)/tests/timed: $(OBJ)/host/$(SCRIPTS)/timed.o
	mkdir -p $(@D); $(CC) $(CFLAGS) $(LDFLAGS) $^ -o $@
$(BUILD)/tests/floor $(BUILD)/tests/large: $(BUILD)/tests/%: $(OBJ)/gpu/$(SCRIPTS)/%.o
	mkdir -p $(@D); $(CXX) $(CXXFLAGS) $(LDFLAGS) $^ $(gpu_libs) -o $@
