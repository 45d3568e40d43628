#!/usr/bin/env bash
# Runs a command with conda-forge's PoCL as the only OpenCL driver, and its llvm-spirv where CMake looks. Debian's PoCL takes no
# SPIR-V. What is missing is installed first, PoCL into build-opencl-tools/.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
prefix=$root/build-opencl-tools

"$root/cmake/install-packages.sh" clang-19 ocl-icd-opencl-dev opencl-clhpp-headers
if [[ ! -x $prefix/bin/llvm-spirv-19 ]]; then
    micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge pocl-cpu=7.1
fi
export CMAKE_PROGRAM_PATH=$prefix/bin OCL_ICD_VENDORS=$prefix/etc/OpenCL/vendors
# PoCL would compile each kernel again for its size of work-group, which doubles the tests' time.
export POCL_WORK_GROUP_SPECIALIZATION=0 POCL_CACHE_DIR=$prefix/cache/pocl HORNBEAM_OPENCL_CACHE=$prefix/cache/hornbeam
export HORNBEAM_REQUIRE_OPENCL=1
exec "$@"
