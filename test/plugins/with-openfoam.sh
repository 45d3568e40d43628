#!/usr/bin/env bash
# Installs conda-forge's OpenFOAM into build-openfoam/, builds the plug-in for it, and passes its arguments to openfoam.py.
# BUILD may name another build folder.
set -eo pipefail
cd "$(dirname "$0")/../.."
build=${BUILD:-build}
prefix=$PWD/build-openfoam

if [[ ! -d $prefix/conda-meta ]]; then
    micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge openfoam=2412
fi
# The package looks for its MPI layer under another name than it installs.
[[ -e $prefix/lib/sys-mpich ]] || ln -s mpich-3.3 "$prefix/lib/sys-mpich"

cmake --preset default -B "$build" -DHORNBEAM_OPENFOAM_DIR="$prefix" -DHORNBEAM_OPENFOAM_DEFINITIONS="OPENFOAM=2412;WM_LABEL_SIZE=32"
cmake --build "$build" --parallel "$(nproc)" --target hornbeamFoam

python=$(command -v python3)
export CONDA_PREFIX=$prefix
source "$prefix/etc/conda/activate.d/openfoam_activate.sh"
PATH=$prefix/bin:$PATH FOAM_TUTORIALS=$prefix/tutorials "$python" test/plugins/openfoam.py "$build/lib/libhornbeamFoam.so" "$@"
