# Shortcuts for the presets in CMakePresets.json. Plain CMake works too.
#
#   make demo   builds the hornbeam program, and solves a generated problem on the best executor here
#   make test   builds everything, and runs the tests
#   make        builds everything
#
# Each first installs the Debian or Ubuntu packages that are missing. The CUDA Toolkit is used if it is there.

PRESET ?= default
JOBS ?= $(shell nproc)
CMAKE_ARGS ?=

PACKAGES := g++ cmake ninja-build python3 libcli11-dev libeigen3-dev libfmt-dev libgtest-dev nlohmann-json3-dev \
            zlib1g-dev

# It holds only for a new build folder, so one that plain CMake made keeps its own.
export CMAKE_GENERATOR ?= Ninja

.PHONY: all demo test configure packages

all: configure
	cmake --build --preset $(PRESET) --parallel $(JOBS)

demo: override PRESET := default
demo: configure
	cmake --build --preset $(PRESET) --parallel $(JOBS) --target hornbeam_cli
	build/bin/hornbeam solve diffusion:64 --solver cg --preconditioner jacobi

test: all
	ctest --preset $(PRESET) --parallel $(JOBS)

configure: packages
	cmake --preset $(PRESET) $(CMAKE_ARGS)

packages:
	@cmake/install-packages.sh $(PACKAGES)
