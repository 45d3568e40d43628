// The peer `pardiso`. Its parameters are numbered from 0, as in oneMKL's reference for C.

#include <algorithm>
#include <array>

#include "benchmark/csr_arrays.hpp"
#include "benchmark/peers/direct_solver.hpp"
#include "core/base/shared_library.hpp"

namespace hornbeam::bench {
namespace {

using detail::SharedLibrary;

using PardisoInit = void(void* handle, const int* type, int* parameters);
using PardisoCall = void(void* handle, const int* most_factors, const int* factor, const int* type,
                         const int* phase, const int* rows, const void* values, const int* row_ptrs,
                         const int* col_idxs, int* permutation, const int* columns, int* parameters,
                         const int* verbosity, const void* b, void* x, int* error);

template <Value V>
int pardiso_type(MatrixKind kind) {
    if (kind == MatrixKind::general) return is_complex<V> ? 13 : 11;
    if (kind == MatrixKind::definite) return is_complex<V> ? 4 : 2;
    if (!is_complex<V>) return -2;
    return kind == MatrixKind::hermitian ? -4 : 6;
}

template <Value V>
class Pardiso final : public DirectSolver<V> {
    enum Phase { release = -1, analysis_and_factorisation = 12, factorisation = 22, solution = 33 };

public:
    Pardiso(const SharedLibrary& mkl, const Csr<V>& matrix, MatrixKind kind)
        : call_(mkl.find<PardisoCall>("pardiso")), matrix_(matrix), type_(pardiso_type<V>(kind)) {
        mkl.find<PardisoInit>("pardisoinit")(handle_.data(), &type_, parameters_.data());
        // Threaded nested dissection; from oneMKL 2026, with larger supernodes.
        parameters_[1] = major_version(mkl) >= 2026 ? 103 : 3;
        parameters_[7] = 0;   // Refinement only after a perturbed pivot.
        parameters_[34] = 1;  // Indices from zero.
        // Scaling and matching, as Intel advises for saddle points.
        if (kind == MatrixKind::symmetric || kind == MatrixKind::hermitian)
            parameters_[10] = parameters_[12] = 1;
        if (const int error = run(analysis_and_factorisation); error != 0) {
            run(release);
            check(error);
        }
    }
    Pardiso(const Pardiso&) = delete;
    Pardiso& operator=(const Pardiso&) = delete;
    ~Pardiso() override { run(release); }

    void refresh() override { check(run(factorisation)); }
    void solve(const Dense<V>& b, const Dense<V>& x) override {
        check(run(solution, static_cast<int>(b.columns()), b.data(), x.mutable_data()));
    }
    [[nodiscard]] Index entries() const override { return parameters_[17]; }
    [[nodiscard]] Index peak_bytes() const override {
        return 1024 * std::max(Index{parameters_[14]}, Index{parameters_[15]} + parameters_[16]);
    }

private:
    static int major_version(const SharedLibrary& mkl) {
        // MKLVersion begins with this number, and is smaller than the array.
        alignas(void*) std::array<int, 64> version{};
        mkl.find<void(void*)>("MKL_Get_Version")(version.data());
        return version[0];
    }

    static void check(int error) {
        if (error != 0) throw Error("PARDISO gave the error " + std::to_string(error));
    }

    int run(int phase, int columns = 1, const V* b = nullptr, V* x = nullptr) {
        constexpr int one = 1;
        constexpr int silent = 0;
        int error = 0;
        call_(handle_.data(), &one, &one, &type_, &phase, &matrix_.rows, matrix_.values, matrix_.row_ptrs,
              matrix_.col_idxs, nullptr, &columns, parameters_.data(), &silent, b, x, &error);
        return error;
    }

    PardisoCall* call_;
    CsrArrays<V> matrix_;
    int type_;
    std::array<void*, 64> handle_{};
    std::array<int, 64> parameters_{};
};

}  // namespace

template <Value V>
DirectMaker<V> load_pardiso(const Executor& exec) {
    SharedLibrary mkl("libmkl_rt.so.3");
    if (!mkl) mkl = SharedLibrary("libmkl_rt.so.2");
    if (!mkl) return {};
        // This program has GNU's OpenMP or none, and Intel's cannot share a process with that.
#ifdef _OPENMP
    constexpr int threading_layer = 3;
#else
    constexpr int threading_layer = 1;
#endif
    mkl.find<int(int)>("MKL_Set_Threading_Layer")(threading_layer);
    mkl.find<void(int)>("MKL_Set_Num_Threads")(exec.threads());
    return [mkl](const Csr<V>& matrix, MatrixKind kind) {
        return std::make_unique<Pardiso<V>>(mkl, matrix, kind);
    };
}

template DirectMaker<double> load_pardiso(const Executor&);
template DirectMaker<std::complex<double>> load_pardiso(const Executor&);

}  // namespace hornbeam::bench
