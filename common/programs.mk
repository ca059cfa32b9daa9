# The bugs' programs, $(BUILD)/BACKEND/VARIANT/BUG. Each is its variant's step.o, the main.o that
# all of the bug's variants share, and the harness. In order: the lists, a bug's own objects, linking,
# and what `wrongrows try` links a user's step with.
BUGS := $(patsubst repros/%/main.c,%,$(wildcard repros/*/main.c))
STEPS := $(patsubst %/step.cu,%,$(wildcard $(BUGS:%=repros/%/step.cu) $(BUGS:%=fixed/%/step.cu)))
model_programs := $(STEPS:%=$(BUILD)/model/%)
gpu_programs := $(if $(NVCC),$(STEPS:%=$(BUILD)/gpu/%))

HARNESS := $(filter-out %/variant.c %/no_step.c,$(wildcard common/*.c common/harness/*.c common/harness/*.cu)) \
    $(wildcard common/base/*.c)
model_harness := $(call objects,model,$(HARNESS)) $(model_runtime)
gpu_harness := $(call objects,gpu,$(HARNESS))

$(OBJ)/model/common/harness/platform.o: EXTRA = -DCOMPILER='"$(model_compiler)"'
$(OBJ)/gpu/common/harness/platform.o: EXTRA = -DCOMPILER='"$(gpu_compiler)"' \
    -DMACHINE_CODE='"$(or $(machine_code),none)"'
$(OBJ)/%.variant.o: common/harness/variant.c $(OBJ)/host.flags
	mkdir -p $(@D); $(C11) -DVARIANT='"$(subst repros,buggy,$(*F))"' -c $< -o $@

# ---- A bug's own objects. The old programs go first, so that a failure leaves none to be judged.

for_model = sh common/harness/model_object.sh $(model_compile)
MODEL_TOOLS := $(OBJ)/model.flags $(model_compiler_files) common/harness/model_object.sh common/harness/no_step.c

$(OBJ)/model/repros/%/main.o: repros/%/main.c $(MODEL_TOOLS) $$(wildcard repros/$$*/*.h)
	mkdir -p $(@D); rm -f $@ $(foreach variant,repros fixed,$(BUILD)/model/$(variant)/$* $(BUILD)/model/$(variant)/$*.skipped)
	$(for_model) $@ $< $(C_FLAGS) $(TRACK)
$(OBJ)/gpu/repros/%/main.o: repros/%/main.c $(OBJ)/gpu.flags
	mkdir -p $(@D); rm -f $@ $(BUILD)/gpu/repros/$* $(BUILD)/gpu/fixed/$*
	$(gpu_cc) $(TRACK) -c $< -o $@

$(OBJ)/model/%/step.o: %/step.cu $(MODEL_TOOLS) $$(wildcard repros/$$(*F)/*.h)
	mkdir -p $(@D); rm -f $@ $(BUILD)/model/$* $(BUILD)/model/$*.skipped
	$(for_model) $@ $< $(model_cu_flags) -Irepros/$(*F) $(TRACK)
$(OBJ)/gpu/%/step.o: %/step.cu $(OBJ)/gpu.flags
	mkdir -p $(@D); rm -f $@ $(BUILD)/gpu/$*
	$(gpu_cu) $(STEP_FLAGS) -Irepros/$(*F) $(TRACK) -c $< -o $@

# ---- Linking. In these rules $* is VARIANT/BUG.

# `wrongrows bundle` reads src/ldlibs for its build line.
KIT += $(BUILD)/src/ldlibs
$(OBJ)/ldlibs.flags: export TEXT = $(LDLIBS)
$(BUILD)/src/ldlibs: $(OBJ)/ldlibs.flags
	mkdir -p $(@D); cp $< $@
# LDLIBS may name the toolkit's libraries. A program keeps only those that it calls.
USER_LIBS := $(if $(LDLIBS),$(foreach folder,$(CUDA_LIB_DIRS),-L$(folder) -L$(folder)/stubs \
    -Xlinker -rpath=$(folder)) -Xlinker --as-needed $(LDLIBS))

parts = $(OBJ)/$1/$*/step.o $(OBJ)/$1/repros/$(*F)/main.o $(OBJ)/$1/$(*D).variant.o \
        $($1_harness) $(OBJ)/ldlibs.flags
link = $(CXX) $(CXXFLAGS) $(LDFLAGS) $(filter %.o,$^) $(USER_LIBS) $($1_libs) -o $@

# If the model lacks what main.c uses, there is no program, but a file that says why.
$(model_programs): $(BUILD)/model/%: $$(call parts,model)
	$(announce); rm -f $@
	cp $(word 2,$^).lacks $@.skipped 2>/dev/null || $(call link,model)
$(gpu_programs): $(BUILD)/gpu/%: $$(call parts,gpu)
	$(announce); rm -f $@
	$(call link,gpu)

# ---- What `wrongrows try` builds an attempt from

# On the model it links the step with the bug's own main.o, and with a harness in which
# tools/attempt/ comes between the callers and these functions.
attempt_checks := $(call objects,model,$(wildcard tools/attempt/*.c))
ATTEMPT_WRAPS := $(patsubst %,-Xlinker --wrap=%,start_trial finish_trial prepare step pinned \
    download_rows tally_check tally_trial cudaDeviceSynchronize cudaMemcpy cudaMemcpyAsync \
    cudaStreamDestroy cudaStreamCreateWithFlags cudaStreamCreateWithPriority)
PARTS := $(BUILD)/model/parts
model_mains := $(BUGS:%=$(PARTS)/%.o)
KIT += $(PARTS)/harness.a $(PARTS)/wraps $(PARTS)/libraries

$(model_mains): $(PARTS)/%.o: $(OBJ)/model/repros/%/main.o
	mkdir -p $(@D); cp $< $@
$(PARTS)/harness.a: $(call objects,model,$(HARNESS)) $(attempt_checks) $(OBJ)/model/attempt.variant.o
	mkdir -p $(@D); rm -f $@; $(AR) qcs $@ $^
$(OBJ)/wraps.flags: export TEXT = $(ATTEMPT_WRAPS)
$(OBJ)/libraries.flags: export TEXT = $(USER_LIBS)
$(PARTS)/wraps $(PARTS)/libraries: $(PARTS)/%: $(OBJ)/%.flags
	mkdir -p $(@D); cp $< $@

# For a GPU it compiles the harness as well, since the user's nvcc need not be the kit's.
SOURCES += $(HARNESS) common/harness/variant.c $(wildcard common/*.h common/base/*.h common/harness/*.h)
