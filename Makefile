# Shortcuts for the presets in CMakePresets.json. Plain CMake works too.
#
#   make demo          builds the hornbeam program, and solves a generated problem on the best executor here
#   make test          builds everything, and runs the tests
#   make               builds everything
#   make docs          writes the API reference into build-docs/
#   make package       writes a .deb, a .tar.gz and a wheel into build-package/packages/
#   make package-test  installs Hornbeam by every route, outside this folder, and solves a system with each
#   make opencl-test   builds the OpenCL executor too, and runs its tests on PoCL; it needs micromamba
#   make openfoam-test builds the OpenFOAM plug-in, and runs tutorials with it; it needs micromamba
#
# Each first installs the Debian or Ubuntu packages that are missing. The CUDA Toolkit is used if it is there.

PRESET ?= default
JOBS ?= $(shell nproc)
CMAKE_ARGS ?=
CTEST_ARGS ?=

PACKAGES := g++ cmake ninja-build python3 libarchive-dev libcli11-dev libeigen3-dev libfmt-dev libgtest-dev \
            libmatio-dev nlohmann-json3-dev zlib1g-dev
TEST_PACKAGES := libmumps-dev libopenmpi-dev libsundials-dev openmpi-bin petsc-dev pkg-config python3-dev python3-venv
VENV := build-venv
WITH_PYTHON := -DHORNBEAM_PYTHON=ON -DPython_EXECUTABLE=$(CURDIR)/$(VENV)/bin/python

# It holds only for a new build folder, so one that plain CMake made keeps its own.
export CMAKE_GENERATOR ?= Ninja

.PHONY: all demo test docs package package-test opencl-test openfoam-test configure packages test-packages
.NOTPARALLEL:

all: configure
	cmake --build --preset $(PRESET) --parallel $(JOBS)

demo: override PRESET := default
demo: configure
	cmake --build --preset $(PRESET) --parallel $(JOBS) --target hornbeam_cli
	build/bin/hornbeam solve diffusion:64 --solver cg --preconditioner jacobi

test: PYTHON_ARGS := $(WITH_PYTHON)
test: test-packages all
	ctest --preset $(PRESET) --parallel $(JOBS)

docs:
	@cmake/install-packages.sh doxygen
	doxygen doc/Doxyfile

package: override PRESET := package
package: test-packages all
	cpack --config build-package/CPackConfig.cmake -B build-package/packages
	$(VENV)/bin/pip wheel --no-deps -C cmake.define.HORNBEAM_CUDA_ALL_GPUS=ON --wheel-dir build-package/packages .

package-test: test-packages
	@cmake/install-packages.sh git
	$(VENV)/bin/python test/packages/run.py $(ROUTES)

opencl-test: WITH_POCL := test/opencl/with-pocl.sh
opencl-test: test-packages
	$(WITH_POCL) $(MAKE) all CMAKE_ARGS="$(CMAKE_ARGS) -DHORNBEAM_OPENCL=ON $(WITH_PYTHON)"
	$(WITH_POCL) ctest --preset $(PRESET) --parallel $(JOBS) --label-regex opencl $(CTEST_ARGS)

openfoam-test: packages
	test/plugins/with-openfoam.sh

configure: packages
	cmake --preset $(PRESET) $(PYTHON_ARGS) $(CMAKE_ARGS)

packages:
	@cmake/install-packages.sh $(PACKAGES)

test-packages:
	@cmake/install-packages.sh $(PACKAGES) $(TEST_PACKAGES)
	@test -x $(VENV)/bin/pip || python3 -m venv $(VENV)
	@$(VENV)/bin/pip install --quiet --no-compile --disable-pip-version-check -r test/python/requirements.txt
