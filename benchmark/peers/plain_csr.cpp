// The loops that a user would write with OpenMP.

#include <algorithm>

#include "benchmark/peers/textbook.hpp"

namespace hornbeam::bench {
namespace {

/// With one thread, it does not pay for a parallel region.
template <class Body>
void for_each_index(int count, int threads, Body body) {
    if (threads == 1) {
        for (int index = 0; index < count; ++index) body(index);
        return;
    }
#pragma omp parallel for num_threads(threads) firstprivate(body)
    for (int index = 0; index < count; ++index) body(index);
}

template <Value V>
void multiply_evenly(const CsrArrays<V> a, const V* x, V* y, int threads) {
    for_each_index(a.rows, threads, [=](int row) { y[row] = a.row_times(row, x); });
}

/// For rows of very different lengths.
template <Value V>
void multiply_on_demand(const CsrArrays<V> a, const V* x, V* y, int threads) {
    const int chunk = std::clamp(a.rows / (16 * threads), 1, 4096);
#pragma omp parallel for num_threads(threads) firstprivate(a) schedule(dynamic, chunk)
    for (int row = 0; row < a.rows; ++row) y[row] = a.row_times(row, x);
}

class PlainCalls final : public VectorCalls {
public:
    PlainCalls(const SolveTask& task, int threads)
        : a_(task.problem.on_host), inverse_diagonal_(task.inverse_diagonal.data()), threads_(threads) {}

    void multiply(const double* x, double* y) override { multiply_evenly(a_, x, y, threads_); }
    void precondition(const double* x, double* y) override {
        for_each_row([x, y, inverse = inverse_diagonal_](int row) { y[row] = inverse[row] * x[row]; });
    }
    double dot(const double* x, const double* y) override {
        double sum = 0;
#pragma omp parallel for simd num_threads(threads_) reduction(+ : sum)
        for (int row = 0; row < a_.rows; ++row) sum += x[row] * y[row];
        return sum;
    }
    void axpy(double alpha, const double* x, double* y) override {
        for_each_row([=](int row) { y[row] += alpha * x[row]; });
    }
    void xpby(const double* x, double beta, double* y) override {
        for_each_row([=](int row) { y[row] = x[row] + beta * y[row]; });
    }
    void scale(double alpha, double* x) override {
        for_each_row([=](int row) { x[row] *= alpha; });
    }
    void copy(const double* x, double* y) override {
        for_each_row([=](int row) { y[row] = x[row]; });
    }
    void zero(double* x) override {
        for_each_row([=](int row) { x[row] = 0; });
    }
    void project(Basis basis, const double* x, std::span<double> h) override {
        for (int j = 0; j < std::ssize(h); ++j) h[j] = dot(basis.columns + j * basis.stride, x);
    }
    void combine(double alpha, Basis basis, std::span<const double> h, double* y) override {
        for (int j = 0; j < std::ssize(h); ++j) axpy(alpha * h[j], basis.columns + j * basis.stride, y);
    }

private:
    template <class Body>
    void for_each_row(Body body) const {
        for_each_index(a_.rows, threads_, body);
    }

    CsrArrays<double> a_;
    const double* inverse_diagonal_;
    int threads_;
};

}  // namespace

template <Value V>
void enter_plain_csr(Race& race, const ProductTask<V>& task) {
    const auto enter = [&](const std::string& setting, auto multiply, int threads) {
        race.enter("plain-csr", setting, [&] {
            const CsrArrays<V> a(task.problem.on_host);
            return repeat_on(task.x.executor(), [task, a, multiply, threads, y = task.y.mutable_data()] {
                multiply(a, task.x.data(), y, threads);
            });
        });
    };
    const int all = task.x.executor().threads();
    for (const int threads : thread_counts(task.problem.on_host)) {
        enter(describe_threads(threads), multiply_evenly<V>, threads);
    }
    if (all > 1) enter(describe_threads(all) + ", dynamic schedule", multiply_on_demand<V>, all);
}

template void enter_plain_csr(Race&, const ProductTask<double>&);
template void enter_plain_csr(Race&, const ProductTask<std::complex<double>>&);

Runner plain_solver(const SolveTask& task, int threads) {
    return textbook_solver(task, std::make_shared<PlainCalls>(task, threads));
}

void enter_plain_csr(Race& race, const SolveTask& task) {
    for (const int threads : thread_counts(task.problem.on_host)) {
        race.enter("plain-csr", describe_threads(threads), [&] { return plain_solver(task, threads); });
    }
}

}  // namespace hornbeam::bench
