PREFIX ?= $(HOME)/.local
GOLANGCI_LINT ?= golangci-lint
PYTHON ?= python3
RUFF ?= ruff
export CGO_ENABLED = 0

# Only the GPU programs, the CUDA example and the library need cgo. Without Linux and a C compiler they are left out.
HAVE_CGO := $(shell [ "$$(go env GOOS)" = linux ] && command -v "$$(go env CC | cut -d' ' -f1)")
CGO = CGO_ENABLED=1 CGO_CFLAGS='-O1 -w'

# A CUDA 12 toolkit, from NVIDIA or conda-forge.
CUDA ?= /usr/local/cuda
CUDA_TARGET = $(firstword $(wildcard $(CUDA)/targets/*-linux) $(CUDA))
CGO_CUDA = CGO_ENABLED=1 CGO_CFLAGS='-O1 -w -I$(CUDA_TARGET)/include' CGO_LDFLAGS='-L$(CUDA_TARGET)/lib/stubs -L$(CUDA)/lib64/stubs'
STENCIL = examples/stencil
KERNELS = internal/gpu/cuda/kernels

# The latest tag, or else the commit.
VERSION ?= $(shell git describe --tags --match 'v[0-9]*' --dirty 2>/dev/null || git describe --always --dirty 2>/dev/null | sed 's/^/v0.0.0-g/')
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

.PHONY: build install lib install-lib test-lib lint-python dist test-dist api demo test test-arm test-cluster lint bench cuda test-cuda gpu-check clean

# This entry point notes which signals the caller ignores or blocks, before the Go runtime forgets.
ifeq ($(shell go env GOOS)/$(shell go env GOARCH),linux/amd64)
ENTRY = -E github.com/surtune/surtune/internal/runner/process.entry
endif

# The tag leaves out a Markdown renderer that would slow the start of every call.
build:
	go build -trimpath -tags urfave_cli_no_docs -ldflags '$(ENTRY) -X github.com/surtune/surtune/internal/ui/cli.release=$(VERSION)' -o bin/surtune ./cmd/surtune
ifneq ($(HAVE_CGO),)
	$(CGO) go build -trimpath -o bin/surtune-gpu ./cmd/surtune-gpu || echo "surtune-gpu is left out; all else works."
endif

install: build
	install -d "$(DESTDIR)$(PREFIX)/bin"
	install -m 755 bin/surtune "$(DESTDIR)$(PREFIX)/bin/surtune"
	for p in bin/surtune-gpu bin/surtune-cuda; do if [ -x $$p ]; then install -m 755 $$p "$(DESTDIR)$(PREFIX)/bin"; fi; done
	@case ":$$PATH:" in *":$(PREFIX)/bin:"*) ;; *) echo "Add $(PREFIX)/bin to your PATH." ;; esac

ifeq ($(shell go env GOOS),darwin)
LIBRARY = libsurtune.dylib
LIBRARY_FLAGS = -Wl,-install_name,@rpath/$(LIBRARY)
else
LIBRARY = libsurtune.so
LIBRARY_FLAGS = -Wl,-soname,$(LIBRARY),--version-script=$(CURDIR)/wrap/c/exports.map
endif

# With bin/, lib/ and include/ make the checkout a prefix to build against.
lib:
	mkdir -p include lib/pkgconfig lib/cmake/surtune
	CGO_ENABLED=1 go build -trimpath -buildmode=c-shared -ldflags "-s -w -extldflags \"'$(LIBRARY_FLAGS)'\"" \
		-o lib/$(LIBRARY) ./wrap/c
	rm lib/libsurtune.h
	cp wrap/c/surtune.h wrap/c/fortran/surtune.f90 include
	cp wrap/c/surtune.pc lib/pkgconfig
	cp wrap/c/surtuneConfig.cmake lib/cmake/surtune

# A program that has the old library loaded keeps it.
install-lib: install lib
	rm -f "$(DESTDIR)$(PREFIX)/lib/$(LIBRARY)"
	cp -R include lib "$(DESTDIR)$(PREFIX)"

# This needs gfortran, CMake, pkg-config and mpirun, and a Python with pytest, pip, scipy, pandas and emcee.
test-lib: build lib
	PYTHONPATH=wrap/python $(PYTHON) -m pytest -q -p no:cacheprovider wrap/c/tests wrap/python/tests

lint-python:
	$(RUFF) check --config wrap/python/pyproject.toml .
	cd wrap/python && $(PYTHON) -m mypy surtune backend.py

# make dist [VERSION=v1.0.0] [PLATFORMS=linux/amd64]
dist:
	internal/dev/release/dist.sh '$(VERSION)' $(PLATFORMS)

# Packs this platform's archive, unpacks it elsewhere and runs the quick start there with no Go.
test-dist:
	$(MAKE) dist PLATFORMS="$$(go env GOHOSTOS)/$$(go env GOHOSTARCH)"
	internal/dev/release/try.sh dist '$(VERSION)'

# Adds what is newly exported to api.txt. It removes nothing, so a breaking change still fails.
api:
	go test -trimpath -count 1 ./internal/dev/release -run TestExportedAPI -record

demo:
	@echo "Building surtune. The first build takes a few minutes."
	@$(MAKE) --silent build
	@go run -trimpath ./internal/dev/demo bin/surtune examples/quickstart

# Vetting is left to `make lint`.
test:
	go test -trimpath -vet=off -timeout 30m ./...
ifneq ($(HAVE_CGO),)
	$(CGO) go test -trimpath -vet=off ./gpu/nvml
endif

# The NEON kernels beside their portable twins, under qemu-user. The Cortex-A53 has no dot products of bytes.
ARM_TEST = GOOS=linux GOARCH=arm64 go test -trimpath -vet=off
test-arm:
	$(ARM_TEST) -exec 'qemu-aarch64 -cpu neoverse-n1' ./internal/models/vec ./internal/models/network
	$(ARM_TEST) -exec 'qemu-aarch64 -cpu cortex-a53' ./internal/models/vec -run Byte

# The slow tests of real batch systems and containers: those in files with the tag `cluster`.
CLUSTER_FILES = $(shell grep -rlE '^//go:build .*\bcluster\b' --include='*_test.go' .)
test-cluster:
	go test -trimpath -timeout 60m -p 1 -tags cluster $(sort $(dir $(CLUSTER_FILES))) \
		-run "^($$(sed -n 's/^func \(Test[A-Za-z0-9_]*\)(t .*/\1/p' $(CLUSTER_FILES) | paste -sd'|' -))$$"

# As position-independent code, the library shares its compiled packages with `make lib`.
lint:
	$(GOLANGCI_LINT) run --build-tags cluster
	go vet -trimpath ./...
ifneq ($(HAVE_CGO),)
	$(CGO) $(GOLANGCI_LINT) run ./cmd/surtune-gpu ./gpu/nvml
	CGO_ENABLED=1 GOFLAGS="$$(go env GOFLAGS) -buildmode=pie" $(GOLANGCI_LINT) run ./wrap/c
endif

# make bench [NAME='kernel overhead'] [DATA=folder of recorded tables] [SEEDS=30]
SEEDS ?= 30
bench: build
	go run -trimpath ./internal/dev/bench -surtune bin/surtune -data '$(DATA)' -seeds $(SEEDS) $(NAME)

$(CUDA)/bin/nvcc:
	@echo "There is no nvcc under $(CUDA); name a CUDA 12 toolkit with CUDA=folder."; exit 1

# Volta's PTX runs on every later GPU.
$(STENCIL)/gpu/step.ptx: $(STENCIL)/gpu/step.cu | $(CUDA)/bin/nvcc
	$(CUDA)/bin/nvcc -ptx -arch=compute_70 -Wno-deprecated-gpu-targets -o $@ $<

# The PTX is also assembled for Volta to Hopper, where it then loads at once and on any driver for CUDA 12.
$(KERNELS)/all.fatbin: $(KERNELS)/all.cu $(wildcard $(KERNELS)/*.cuh) | $(CUDA)/bin/nvcc
	$(CUDA)/bin/nvcc -fatbin -arch=compute_70 -code=compute_70,sm_70,sm_80,sm_90 -Wno-deprecated-gpu-targets -o $@ $<

cuda: $(STENCIL)/gpu/step.ptx $(KERNELS)/all.fatbin
	$(CGO_CUDA) go build -trimpath -tags cuda -o bin/surtune-cuda ./cmd/surtune-cuda
	go build -trimpath -o $(STENCIL)/stencil-cpu ./$(STENCIL)/cpu
	$(CGO_CUDA) go build -trimpath -tags cuda -o $(STENCIL)/stencil-gpu ./$(STENCIL)/gpu

# This needs no GPU: stand-ins for the driver run the kernels' source on the CPU.
test-cuda: cuda
	$(CUDA)/bin/ptxas -arch=sm_90 -o /dev/null $(STENCIL)/gpu/step.ptx
	$(CGO_CUDA) go vet -trimpath -tags cuda ./$(STENCIL)/... ./internal/gpu/cuda
	go test -trimpath -vet=off -count 1 -tags cuda ./$(STENCIL)
	mkdir -p bin/stand-in
	$(CXX) -std=c++17 -O2 -fno-strict-aliasing -shared -fPIC -o bin/stand-in/libcuda.so.1 internal/gpu/accelerator/testdata/driver.cpp
	go test -trimpath -vet=off -c -tags driver -o bin/accelerator.test ./internal/gpu/accelerator
	PATH="$(CURDIR)/bin:$$PATH" LD_LIBRARY_PATH=bin/stand-in CUDA_VISIBLE_DEVICES=0 bin/accelerator.test -test.run Kernels

gpu-check: build test-cuda
	tar -czf bin/gpu-check.tgz -C bin surtune surtune-gpu surtune-cuda accelerator.test -C ../gpu gpu-speed.sh \
		-C ../$(STENCIL) stencil-cpu stencil-gpu stencil.yaml
	cat gpu/gpu-check.sh bin/gpu-check.tgz >bin/gpu-check
	rm bin/gpu-check.tgz
	chmod +x bin/gpu-check
	@echo "Copy bin/gpu-check to a host with an NVIDIA GPU, and run it there."

clean:
	rm -rf bin dist lib include $(STENCIL)/stencil-cpu $(STENCIL)/stencil-gpu $(STENCIL)/gpu/step.ptx $(KERNELS)/all.fatbin
