#!/usr/bin/env python3
"""Runs OpenFOAM's tutorials with the plug-in, and compares their fields with those of OpenFOAM's own solvers.

With --time it prints the seconds that each solver takes for the pressure, at the tutorials' own tolerances.
It needs OpenFOAM's environment.
"""

import argparse
import math
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

SOLVERS = {
    "GAMG": "solver GAMG; smoother GaussSeidel;",
    "PCG": "solver PCG; preconditioner DIC;",
    "hornbeam": "solver hornbeam;",
    "as preconditioner": "solver PCG; preconditioner hornbeam;",
}


@dataclass
class Case:
    tutorial: str
    steps: int | None
    prepare: str = "blockMesh"
    ranks: int = 1
    solvers: tuple = tuple(SOLVERS)
    edits: dict = field(default_factory=dict)
    pressure: str = "p"


CAVITY = "incompressible/icoFoam/cavity/cavity"
PITZ_DAILY = "incompressible/simpleFoam/pitzDaily"
MIXER = "incompressible/pimpleFoam/laminar/mixerVesselAMI2D/mixerVesselAMI2D"
MIXER_MESH = "m4 system/blockMeshDict.m4 > system/blockMeshDict; blockMesh; topoSet"
THREE = ("GAMG", "PCG", "hornbeam")
CHECKED = {
    "cavity": Case(CAVITY, 20),
    "pitzDaily on 2 ranks": Case(PITZ_DAILY, 20, ranks=2),
    "cyclic patches with a jump": Case(
        "incompressible/pimpleFoam/RAS/TJunctionFan", 10, "blockMesh; topoSet; createBaffles -overwrite"
    ),
    "sliding patches": Case("incompressible/pimpleFoam/RAS/oscillatingInletACMI2D", 10, solvers=THREE),
    "rotated AMI patches": Case(
        "incompressible/simpleFoam/pipeCyclic",
        10,
        "blockMesh; topoSet; refineHexMesh c0 -overwrite",
        solvers=THREE,
        edits={"0/U": (r"(?s)codedFixedValue;.*#};\s*value[^;]*", "fixedValue; value uniform (1 0.2 0.1)")},
    ),
    "a turning mesh": Case(MIXER, 8, MIXER_MESH, solvers=THREE),
    "a turning mesh on 2 ranks": Case(MIXER, 8, MIXER_MESH, 2, THREE),
    "a mesh that refines itself": Case(
        "multiphase/interFoam/laminar/damBreakWithObstacle",
        4,
        "blockMesh; topoSet; subsetMesh -overwrite c0 -patch walls; rm -r 0; cp -r 0.orig 0; setFields",
        solvers=THREE,
        pressure="p_rgh",
    ),
}
CUBE = {
    "system/blockMeshDict": (
        r"\(20 20 1\)| 0\.1\)|empty",
        lambda found: {"(": "(64 64 64)", " ": " 1)", "e": "wall"}[found[0][0]],
    ),
    "0/U": ("empty", "noSlip"),
    "0/p": ("empty", "zeroGradient"),
    "system/controlDict": (r"0\.005", "0.001"),
}
BIKE_MESH = (
    "mkdir -p constant/triSurface; cp $FOAM_TUTORIALS/resources/geometry/motorBike.obj.gz constant/triSurface; "
    "rm -r 0; surfaceFeatureExtract; blockMesh; snappyHexMesh -overwrite; cp -r 0.orig 0; potentialFoam"
)
TIMED = {
    "cavity": Case(CAVITY, 20, edits=CUBE),
    "pitzDaily": Case(PITZ_DAILY, None),
    "motorBike": Case("incompressible/simpleFoam/motorBike", 20, BIKE_MESH),
}


def shell(folder, command):
    done = subprocess.run(
        ["bash", "-ec", command],
        cwd=folder,
        capture_output=True,
        text=True,
        env=os.environ | {"FOAM_SIGFPE": "true"},
        check=False,
    )
    if done.returncode != 0:
        sys.exit(f"{command} failed in {folder}:\n{done.stdout[-2000:]}{done.stderr[-3000:]}")
    return done.stdout


def append(path, text):
    path.write_text(f"{path.read_text()}\n{text}\n")


def prepare(case, folder, plugin):
    if folder.exists():
        return
    shutil.copytree(Path(os.environ["FOAM_TUTORIALS"], case.tutorial), folder)
    if (folder / "0.orig").exists():
        shutil.copytree(folder / "0.orig", folder / "0", dirs_exist_ok=True)
    for name, (pattern, replacement) in case.edits.items():
        (folder / name).write_text(re.sub(pattern, replacement, (folder / name).read_text()))
    shell(folder, "foamDictionary system/controlDict -remove -entry functions; " + case.prepare)
    step = float(shell(folder, "foamDictionary system/controlDict -entry deltaT -value"))
    end = f"endTime {case.steps * step}; writeInterval {case.steps};" if case.steps else "writeInterval 10000;"
    append(
        folder / "system/controlDict",
        f'libs ("{plugin}"); {end} writeControl timeStep; adjustTimeStep no; writeFormat ascii; writePrecision 12; '
        "writeCompression off; profiling { active true; }",
    )
    if case.ranks > 1:
        header = "FoamFile { format ascii; class dictionary; object decomposeParDict; }"
        (folder / "system/decomposeParDict").write_text(
            f"{header} numberOfSubdomains {case.ranks}; method simple; coeffs {{ n ({case.ranks} 1 1); }}"
        )


def run(case, prepared, solver, extra, for_all_fields):
    """Returns the last folder of fields, and the log."""
    folder = prepared.with_name("run")
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(prepared, folder)
    names = shell(folder, "foamDictionary system/fvSolution -entry solvers -keywords").split()
    (folder / "system/fvSolution").write_text(shell(folder, "foamDictionary system/fvSolution -expand"))
    for name in names:
        if re.match(r'"?\(?p', name):
            append(folder / "system/fvSolution", f"solvers {{ {name} {{ {SOLVERS[solver]} {extra} }} }}")
        elif for_all_fields and "alpha" not in name:
            append(
                folder / "system/fvSolution",
                f"solvers {{ {name} {{ {SOLVERS[solver] if solver == 'hornbeam' else ''} {extra} }} }}",
            )
    program = shell(folder, "foamDictionary system/controlDict -entry application -value").strip()
    log = shell(
        folder,
        program
        if case.ranks == 1
        else f"decomposePar; mpiexec -n {case.ranks} {program} -parallel; reconstructPar -latestTime",
    )
    return max(
        (path for path in folder.iterdir() if re.fullmatch(r"[\d.e-]+", path.name)), key=lambda path: float(path.name)
    ), log


def velocities(folder):
    inner = (folder / "U").read_text().partition("internalField")[2].partition("boundaryField")[0]
    return [float(number) for vector in re.findall(r"\(([^()]*)\)", inner) for number in vector.split()]


def check(name, case, prepared, extra):
    """With tight tolerances, every solver must give the fields that GAMG does."""
    fields = {}
    for solver in case.solvers:
        last, log = run(case, prepared, solver, f"tolerance 1e-10; relTol 0; maxIter 5000; {extra}", True)
        fields[solver] = velocities(last)
        residuals = [float(each) for each in re.findall(r"hornbeam\w*:  Solving for.*Final residual = ([^,]+)", log)]
        assert (solver in ("GAMG", "PCG")) == (not residuals) and max(residuals, default=0) < 1e-10, (
            solver,
            log[-3000:],
        )
    errors = {solver: math.dist(field, fields["GAMG"]) / math.hypot(*field) for solver, field in fields.items()}
    print(
        f"{name}: U differs from GAMG's by",
        ", ".join(f"{errors[solver]:.1e} ({solver})" for solver in case.solvers[1:]),
        flush=True,
    )
    return max(errors.values()) <= max(5 * errors["PCG"], 1e-7)


def measure(name, case, prepared, extra):
    fields = {}
    for solver in THREE:
        last, log = run(case, prepared, solver, extra, False)
        profile = (last / "uniform/profiling").read_text()
        seconds = sum(
            map(float, re.findall(rf'"lduMatrix::solver\.{case.pressure}";[^}}]*?totalTime +([^;]+);', profile))
        )
        iterations = re.findall(rf"Solving for {case.pressure},.*No Iterations (\d+)", log)
        fields[solver] = velocities(last)
        error = math.dist(fields[solver], fields["GAMG"]) / math.hypot(*fields["GAMG"])
        print(
            f"{name}, {solver}: {seconds:.2f} s, {sum(map(int, iterations))} iterations "
            f"in {len(iterations)} solves, U differs by {error:.1e}",
            flush=True,
        )
    return True


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plugin", type=Path)
    parser.add_argument("cases", nargs="*")
    parser.add_argument("--time", action="store_true")
    parser.add_argument("--keep", type=Path, help="a folder in which meshes last from one call to the next")
    parser.add_argument("--options", default="", help="the entries of the sub-dictionary hornbeam")
    arguments = parser.parse_intermixed_args()
    cases, action = (TIMED, measure) if arguments.time else (CHECKED, check)
    failed = []
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.cases or cases:
            folder = Path(arguments.keep or scratch, f"{action.__name__}-{name.replace(' ', '-')}")
            prepare(cases[name], folder, arguments.plugin.resolve())
            if not action(name, cases[name], folder, f"hornbeam {{ {arguments.options} }}"):
                failed.append(name)
    sys.exit(f"The fields differ in: {', '.join(failed)}" if failed else None)


if __name__ == "__main__":
    main()
