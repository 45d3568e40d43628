"""Installs Hornbeam by each route into a temporary folder, and solves a system with it there.

run.py [ROUTE ...]       builds the last commit, once for each route
run.py --built FOLDER    checks only what can be installed from that build
"""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
COMPILERS = {"CXX": ["c++", "-std=c++20"], "C": ["cc"], "Fortran": ["gfortran"]}
SOLVE_IN_PYTHON = """
import hornbeam, scipy.sparse
x, result = hornbeam.solve(scipy.sparse.diags([-1.0, 4.0, -1.0], [-1, 0, 1], (3, 3)), [2, 4, 10])
assert result.converged and abs(x - [1, 2, 3]).max() < 1e-7 and "site-packages" in hornbeam.__file__
"""


def run(*command, **environment):
    print("+", shlex.join(map(str, command)), flush=True)
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{done.stdout}{done.stderr}it ended with status {done.returncode}")
    return done.stdout.strip()


def new_folder():
    return Path(tempfile.mkdtemp(dir=Path.cwd()))


def program_in(language):
    """Each fails unless its solution is right."""
    if language == "CXX":
        return shutil.copy(ROOT / "examples/simple-solver.cpp", new_folder())
    page, name = ("c.md", "main.c") if language == "C" else ("fortran.md", "main.f90")
    source = new_folder() / name
    run(sys.executable, ROOT / "test/docs/extract.py", source, ROOT / "doc" / page)
    return source


def build_and_run_client(language, *settings):
    build = new_folder()
    project = shutil.copytree(ROOT / "test/packages/client", build / "source")
    run("cmake", "-S", project, "-B", build, f"-DLANGUAGE={language}", f"-DSOURCE={program_in(language)}", *settings)
    run("cmake", "--build", build, "--parallel", str(os.cpu_count()))
    run(build / "client")


def check_prefix(prefix, *, thoroughly):
    run(prefix / "bin/hornbeam", "solve", "poisson:8")
    run("cmake", "-S", ROOT / "test/packages/finding", "-B", new_folder(), f"-DCMAKE_PREFIX_PATH={prefix}")
    pkgconfig = next(prefix.glob("**/hornbeam.pc")).parent
    has_fortran = (pkgconfig / "hornbeam-fortran.pc").exists()
    for language in ("C", "CXX", "Fortran")[: 2 + has_fortran if thoroughly else 1]:
        build_and_run_client(language, f"-DCMAKE_PREFIX_PATH={prefix}")
        package = "hornbeam-fortran" if language == "Fortran" else "hornbeam"
        flags = shlex.split(run("pkg-config", "--cflags", "--libs", package, PKG_CONFIG_PATH=pkgconfig))
        run(*COMPILERS[language], program_in(language), *flags, f"-Wl,-rpath,{pkgconfig.parent}", "-o", "client")
        run("./client")


def check_build(build):
    """Its archive, and for a shared build its Debian package too."""
    is_shared = "BUILD_SHARED_LIBS:BOOL=ON" in (build / "CMakeCache.txt").read_text()
    packages = new_folder()
    run("cpack", "--config", build / "CPackConfig.cmake", "-B", packages, "-G", "TGZ;DEB" if is_shared else "TGZ")
    unpacked = new_folder()
    run("tar", "-xf", next(packages.glob("*.tar.gz")), "--strip-components=1", "-C", unpacked)
    check_prefix(unpacked, thoroughly=True)
    if is_shared:
        deb, root = next(packages.glob("*.deb")), new_folder()
        run("apt-get", "install", "--simulate", deb)
        run("dpkg-deb", "--extract", deb, root)
        check_prefix(root / "usr", thoroughly=False)


def checkout():
    folder = new_folder()
    run("git", "clone", ROOT, folder)
    return folder


def by_cmake(shared):
    source = checkout()
    run("cmake", "-S", source, "--preset", "package", f"-DBUILD_SHARED_LIBS={shared}")
    run("cmake", "--build", source / "build-package", "--parallel", str(os.cpu_count()))
    check_build(source / "build-package")


def by_fetch_content():
    build_and_run_client("CXX", f"-DURL={ROOT.as_uri()}", f"-DCOMMIT={run('git', '-C', ROOT, 'rev-parse', 'HEAD')}")


def by_pip(requirement):
    environment = new_folder()
    run(sys.executable, "-m", "venv", environment)
    run(environment / "bin/pip", "install", requirement, "scipy")
    run(environment / "bin/python", "-I", "-c", SOLVE_IN_PYTHON)


def by_wheel():
    source, wheels = checkout(), new_folder()
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", wheels, source)
    shutil.rmtree(source)
    by_pip(next(wheels.glob("*.whl")))


ROUTES = {
    "shared": lambda: by_cmake("ON"),
    "static": lambda: by_cmake("OFF"),
    "fetch-content": by_fetch_content,
    "wheel": by_wheel,
    "pip-git": lambda: by_pip(f"git+{ROOT.as_uri()}"),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("routes", nargs="*", choices=[[], *ROUTES])
    parser.add_argument("--built", type=lambda name: Path(name).resolve())
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        if arguments.built:
            check_build(arguments.built)
            return
        for route in arguments.routes or ROUTES:
            ROUTES[route]()
            print(f"== {route} passed", flush=True)


if __name__ == "__main__":
    main()
