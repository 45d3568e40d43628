#include "test/support/textbook.hpp"

#include <stdexcept>

namespace hornbeam::test::textbook {
namespace {

bool unfinished(const std::vector<double>& norms, const Problem& problem) {
    if (norms.size() > 5000) throw std::logic_error("the textbook method does not converge");
    return norms.back() > problem.tolerance * norms.front();
}

Block precondition(const Problem& problem, const Block& r) { return divide_rows(r, problem.divisors); }

}  // namespace

std::vector<double> cg(const Problem& problem) {
    Block r = problem.b;
    Block p = precondition(problem, r);
    Scalar rho = dot(r, p);
    std::vector<double> norms{norm(r)};
    while (unfinished(norms, problem)) {
        const Block q = problem.matrix * p;
        r = r - rho / dot(p, q) * q;
        const Block z = precondition(problem, r);
        const Scalar next_rho = dot(r, z);
        p = z + next_rho / rho * p;
        rho = next_rho;
        norms.push_back(norm(r));
    }
    return norms;
}

std::vector<double> bicgstab(const Problem& problem) {
    const Block& shadow = problem.b;
    Block r = problem.b;
    Block p = r;
    std::vector<double> norms{norm(r)};
    while (unfinished(norms, problem)) {
        const Scalar rho = dot(shadow, r);
        const Block v = problem.matrix * precondition(problem, p);
        const Scalar alpha = rho / dot(shadow, v);
        const Block s = r - alpha * v;
        const Block t = problem.matrix * precondition(problem, s);
        const Scalar omega = dot(t, s) / dot(t, t);
        r = s - omega * t;
        p = r + dot(shadow, r) / rho * alpha / omega * (p - omega * v);
        norms.push_back(norm(r));
    }
    return norms;
}

// As GCR, which minimises over the same spaces without a Hessenberg matrix or rotations.
std::vector<double> gmres(const Problem& problem, Index restart) {
    Block r = problem.b;
    std::vector<Block> images;
    std::vector<double> norms{norm(r)};
    while (unfinished(norms, problem)) {
        if (std::ssize(images) == restart) images.clear();
        Block image = problem.matrix * precondition(problem, r);
        for (const Block& earlier : images) image = image - dot(earlier, image) * earlier;
        images.push_back(1 / norm(image) * image);
        r = r - dot(images.back(), r) * images.back();
        norms.push_back(norm(r));
    }
    return norms;
}

std::vector<double> richardson(const Problem& problem) {
    Block r = problem.b;
    std::vector<double> norms{norm(r)};
    while (unfinished(norms, problem)) {
        r = r - problem.matrix * precondition(problem, r);
        norms.push_back(norm(r));
    }
    return norms;
}

}  // namespace hornbeam::test::textbook
