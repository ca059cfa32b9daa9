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

$(call standalones,gpu): $(BUILD)/tests/standalone/gpu/%: $$(standalone_source) $(OBJ)/gpu.flags
	mkdir -p $(@D); $(NVCC) -O2 -arch=native $(NVCCFLAGS) $(if $(is_fixed),-DFIXED) $< -o $@

# With no GPU to run on, nvcc stops at PTX, for a quarter of the time. The variants take targets
# either side of sm_90.
$(call standalones,ptx): $(BUILD)/tests/standalone/ptx/%: $$(standalone_source) $(OBJ)/gpu.flags
	mkdir -p $(@D); $(NVCC) -ptx $(LEAN) $(NVCCFLAGS) $(if $(is_fixed),-arch=sm_90 -DFIXED,-arch=sm_75) $< -o $@

.PHONY: standalones nvcc-standalones
standalones: $(call standalones,model) $(if $(GPU_HERE),nvcc-standalones)
nvcc-standalones: $(if $(NVCC),$(call standalones,$(if $(GPU_HERE),gpu,ptx)))
test: $(if $(filter tests/bundle/test_standalones,$(TESTS)),standalones)
