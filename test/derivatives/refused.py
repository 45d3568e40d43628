"""Mistakes that would give silent zeros must not compile.

refused.py CXX [NVCC]
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

INCLUDE = Path(__file__).parents[2] / "include"
PROLOGUE = """\
#include <hornbeam/ad.hpp>
#include <hornbeam/csr.hpp>
namespace hb = hornbeam;
double on_host(double x) { return x; }
void task(hb::Index) {}
struct Any { template <class... A> HORNBEAM_KERNEL void operator()(A...) const {} };
#define BODY(name, text) struct name : hb::Thread { \\
    template <class In, class Out> void operator()(In in, Out out) const { text; } }
constexpr hb::Vector<double, 1> one{1};
#define NESTED(mode) \\
    hb::ad::mode([](auto x) { return x[0] * hb::ad::mode([&](auto y) { return x[0] + y[0]; }, one).value; }, one)
#define ADJOINT(Body) hb::ad::launch_adjoint<8>(exec, {}, Body{}, hb::ad::Input{a, a}, hb::ad::Output{a})
"""
CALL = "void use_{number}(const hb::Executor& exec, hb::Array<double> a, std::vector<double> v) {{ {call}; }}\n"

# A declaration, a call, and what the compiler must say of them.
FOR_ANY_COMPILER = (
    ("int* p;", "hb::Csr<double> A = hb::csr_view(exec, {1, 1}, p, p, v.data())", "pass std::span"),
    ("", "hb::for_each(exec, 1, Any{}, v)", "a host container cannot go into a kernel"),
    ("", "hb::for_each(exec, 1, Any{}, &on_host)", "good only on the host; pass a struct"),
    ("", "hb::for_each(exec, 1, &task)", "good only on the host; pass a HORNBEAM_KERNEL lambda"),
    (
        "",
        "hb::for_each(exec, 1, [](hb::Index i, hb::Span<double> s) { s[i] = 1; }, a)",
        "no match for call.*Span<const double>",
    ),
    ("BODY(Reads, out[0] = out[1] * in[0]);", "ADJOINT(Reads)", r"no match for .operator\*.*Place"),
    ("BODY(Writes, in[0] = 1; out[0] = 1);", "ADJOINT(Writes)", "discards qualifiers"),
    ("BODY(Drops, double x = in[0]; out[0] = x);", "ADJOINT(Drops)", "cannot convert .*Var.* to .double"),
    ("BODY(Waits, __syncthreads(); out[0] = in[0]);", "ADJOINT(Waits)", "deleted function.*__syncthreads"),
    ("BODY(Adds, atomicAdd(out, in[0]));", "ADJOINT(Adds)", "deleted function.*atomicAdd"),
    ("", "hb::ad::Dual<double>(3.0, 1.0)", "no matching function for call to .hornbeam::ad::Dual<double>::Dual"),
    ("", "NESTED(forward_gradient)", r"no match for .operator\+.*Dual"),
    ("", "NESTED(reverse_gradient<8>)", r"no match for .operator\+.*Var"),
    ("", "std::sin(hb::ad::Dual<double>())", "no matching function for call to .sin"),
)
FOR_NVCC = (
    ("", "hb::for_each(exec, 1, [] HORNBEAM_KERNEL(hb::Index i) { on_host(i); })", "error.*on_host"),
    ("struct Host { void operator()(hb::Index) const {} };", "hb::for_each(exec, 1, Host{})", "error.*Host::operator"),
    ("", "hb::for_each(exec, 1, [v] HORNBEAM_KERNEL(hb::Index) {})", "error.*(capture only plain values|vector)"),
)


def check(command, cases):
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "refused.cpp")
        uses = (f"{first}\n{CALL.format(number=k, call=call)}" for k, (first, call, _) in enumerate(cases))
        source.write_text(PROLOGUE + "".join(uses))
        done = subprocess.run(
            [*command, "-std=c++20", f"-I{INCLUDE}", source], cwd=folder, capture_output=True, text=True
        )
    for _, call, complaint in cases:
        if done.returncode == 0 or not re.search(complaint, done.stdout + done.stderr):
            sys.exit(f"{done.stdout}{done.stderr}\n'{call}' was not refused with '{complaint}'")


def main(cxx, nvcc=None):
    if "Free Software Foundation" not in subprocess.run([cxx, "--version"], capture_output=True, text=True).stdout:
        print("the messages are those of g++")
        sys.exit(77)
    check([cxx, "-fsyntax-only"], FOR_ANY_COMPILER)
    # nvcc stops at its first stage that fails, so each case is compiled alone. It has no flag against these mistakes.
    for case in FOR_NVCC if nvcc else ():
        check([nvcc, "-x", "cu", "-ptx", "--extended-lambda"], [case])


if __name__ == "__main__":
    main(*sys.argv[1:])
