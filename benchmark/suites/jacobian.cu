// The Jacobian of −∇·((1 + u²) ∇u) on distorted trilinear hexahedra, with eight Gauss points.

#include <hornbeam/ad.hpp>

#include "benchmark/checks.hpp"
#include "benchmark/hexahedra.hpp"
#include "benchmark/suites/suites.hpp"

namespace hornbeam::bench {
namespace {

using Point = Vector<double, 3>;
using Corners = Vector<Point, corners>;

/// The shape functions at one Gauss point.
struct Shapes {
    Vector<double, corners> value;
    Corners gradient;
    double volume;

    HORNBEAM_INLINE Shapes(const Corners& places, int gauss) {
        Corners local;
        Vector<Point, 3> map{};
        HORNBEAM_UNROLL
        for (int a = 0; a < corners; ++a) {
            Point hat;
            for (int k = 0; k < 3; ++k)
                hat[k] = ((a ^ gauss) >> k & 1) == 0 ? 0.7886751345948129 : 0.2113248654051871;
            value[a] = hat[0] * hat[1] * hat[2];
            for (int k = 0; k < 3; ++k) {
                local[a][k] = ((a >> k & 1) == 0 ? -1 : 1) * hat[(k + 1) % 3] * hat[(k + 2) % 3];
                for (int i = 0; i < 3; ++i) map[i][k] += places[a][i] * local[a][k];
            }
        }
        Vector<Point, 3> cofactors;
        for (int i = 0; i < 3; ++i) {
            for (int k = 0; k < 3; ++k)
                cofactors[i][k] = map[(i + 1) % 3][(k + 1) % 3] * map[(i + 2) % 3][(k + 2) % 3] -
                                  map[(i + 1) % 3][(k + 2) % 3] * map[(i + 2) % 3][(k + 1) % 3];
        }
        const double determinant = dot(map[0], cofactors[0]);
        const double inverse = 1 / determinant;
        volume = determinant / corners;
        HORNBEAM_UNROLL
        for (int a = 0; a < corners; ++a) {
            for (int i = 0; i < 3; ++i) gradient[a][i] = dot(cofactors[i], local[a]) * inverse;
        }
    }

    template <class X>
    HORNBEAM_INLINE static X dot(const Point& a, const Vector<X, 3>& b) {
        return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
    }

    template <class X>
    HORNBEAM_INLINE void interpolate(const Vector<X, corners>& u, X& at, Vector<X, 3>& slope) const {
        HORNBEAM_UNROLL
        for (int a = 0; a < corners; ++a) {
            at += value[a] * u[a];
            for (int i = 0; i < 3; ++i) slope[i] += gradient[a][i] * u[a];
        }
    }
};

struct Residual {
    template <class X>
    HORNBEAM_KERNEL void operator()(Index element, const Vector<X, corners>& u, Vector<X, corners>& r,
                                    Span<const Corners> places) const {
        for (int gauss = 0; gauss < corners; ++gauss) {
            const Shapes shapes(places[element], gauss);
            X at{};
            Vector<X, 3> flux{};
            shapes.interpolate(u, at, flux);
            const X conductivity = shapes.volume * (1 + at * at);
            for (int i = 0; i < 3; ++i) flux[i] *= conductivity;
            HORNBEAM_UNROLL
            for (int a = 0; a < corners; ++a) r[a] += Shapes::dot(shapes.gradient[a], flux);
        }
    }
};

struct ByHand {
    HORNBEAM_KERNEL void operator()(Index element, Span<const int> nodes, DenseSpan<const double> all,
                                    Span<const Corners> places, Span<double> values) const {
        Vector<double, corners> u;
        for (int a = 0; a < corners; ++a)
            u[a] = nodes[element * corners + a] < 0 ? 0 : all[nodes[element * corners + a]];
        Vector<Vector<double, corners>, corners> matrix{};
        for (int gauss = 0; gauss < corners; ++gauss) {
            const Shapes shapes(places[element], gauss);
            double at = 0;
            Point slope{};
            shapes.interpolate(u, at, slope);
            HORNBEAM_UNROLL
            for (int b = 0; b < corners; ++b) {
                Point flux;
                for (int i = 0; i < 3; ++i)
                    flux[i] = shapes.volume *
                              ((1 + at * at) * shapes.gradient[b][i] + 2 * at * shapes.value[b] * slope[i]);
                HORNBEAM_UNROLL
                for (int a = 0; a < corners; ++a) matrix[a][b] += Shapes::dot(shapes.gradient[a], flux);
            }
        }
        HORNBEAM_UNROLL
        for (int a = 0; a < corners; ++a) {
            for (int b = 0; b < corners; ++b) values[(element * corners + a) * corners + b] = matrix[a][b];
        }
    }
};

Array<Corners> distorted_cubes(const Executor& exec, Index count) {
    const std::vector<double> noise = probe_vector<double>(exec.master(), count * corners * 3, 3).to_vector();
    std::vector<Corners> places(count);
    for (Index k = 0; k < std::ssize(noise); ++k)
        places[k / 24][k / 3 % corners][k % 3] = (k / 3 % corners >> k % 3 & 1) + 0.2 * noise[k];
    return {exec, places};
}

}  // namespace

void run_jacobian(const Bench& bench, const AnyProblem& problem, const Subject& subject) {
    const std::string& spec = real_problem(problem).spec;
    if (!is_generated(spec)) throw Skipped("a file has no elements");
    const Executor& exec = bench.exec;
    if (!exec.is_host() && !exec.device()) throw Skipped("this executor runs no kernels of a program's own");
    const int side = side_of(spec);
    const Index rows = Index{side} * (side + 1) * (side + 1);
    const Array<int> nodes(exec, hexahedra(side));
    const Array<Corners> places = distorted_cubes(exec, nodes.size() / corners);
    const Dense<double> u = clone(exec, probe_vector<double>(exec.master(), rows, 1));
    const Dense<double> v = clone(exec, probe_vector<double>(exec.master(), rows, 2));
    const auto system = ad::element_system<double, corners>(exec, rows, nodes, {}, Residual{}, places);
    const Assembler assembler = element_assembler(exec, rows, nodes, corners);
    const Array<double> values(exec, assembler.matrix_value_count());
    const Csr<double> automatic = system.jacobian(u);
    const Csr<double> by_hand = assembler.make_matrix<double>();
    const Dense<double> expected(exec.master(), u.size());
    system.apply_jacobian(u, v, expected);

    Race race(bench, subject);
    race.add("hornbeam", repeat_on(exec, [&] { system.jacobian(u); }));
    race.add("by-hand", repeat_on(exec, [&] {
                 for_each(exec, places.size(), ByHand{}, nodes, u, places, writable(values));
                 assembler.assemble(values, by_hand);
             }));
    race.add("assembly", repeat_on(exec, [&] { assembler.assemble(values, by_hand); }));
    const auto poison = [&] {
        for (const Csr<double>& matrix : {automatic, by_hand}) Dense<double>(matrix.values()).fill(1);
    };
    const auto check = [&](const std::string& name) {
        const Dense<double> product(exec.master(), u.size());
        (name == "hornbeam" ? automatic : by_hand).apply(v, product);
        if (!(relative_distance(product, expected) < 1e-12)) throw WrongResult("the Jacobians differ");
        return 0.0;
    };
    const std::vector<Score> scores = race.run({.rounds = 7, .poison = poison, .check = check});
    if (scores.size() < 3) return;
    std::vector<Record> records{record_of(scores[0]), record_of(scores[1])};
    for (Record& record : records) {
        record.fields.emplace_back("assembly_seconds", scores[2].seconds);
        record.note = "of which assembly " + format_seconds(scores[2].seconds);
    }
    bench.report.add(subject, records);
}

}  // namespace hornbeam::bench
