#include "test/support/textbook.hpp"

#include <stdexcept>

namespace hornbeam::test::textbook {
namespace {

bool unfinished(const std::vector<double>& norms, const Problem& problem) {
    if (norms.size() > 5000) throw std::logic_error("the textbook method does not converge");
    return norms.back() > problem.tolerance * norms.front();
}

Block precondition(const Problem& problem, const Block& r) { return divide_rows(r, problem.divisors); }

Block conjugate(Block block) {
    for (Scalar& entry : block.entries) entry = std::conj(entry);
    return block;
}

using Form = Scalar (*)(const Block&, const Block&);

Scalar plain_dot(const Block& left, const Block& right) { return dot(conjugate(left), right); }

std::vector<double> gradients(const Problem& problem, Form form) {
    Block r = problem.b;
    Block p = precondition(problem, r);
    Scalar rho = form(r, p);
    std::vector<double> norms{norm(r)};
    while (unfinished(norms, problem)) {
        const Block q = problem.matrix * p;
        r = r - rho / form(p, q) * q;
        const Block z = precondition(problem, r);
        const Scalar next_rho = form(r, z);
        p = z + next_rho / rho * p;
        rho = next_rho;
        norms.push_back(norm(r));
    }
    return norms;
}

/// Each image is made orthogonal to the last, in the preconditioner's form, and the residual to it.
std::vector<double> residuals(const Problem& problem, Form form) {
    Block r = problem.b;
    Block image = problem.matrix * precondition(problem, r);
    std::vector<double> norms{norm(r)};
    while (unfinished(norms, problem)) {
        const Block weighted = precondition(problem, image);
        const auto less_image = [&](const Block& v) {
            return v - form(weighted, v) / form(weighted, image) * image;
        };
        r = less_image(r);
        image = less_image(problem.matrix * precondition(problem, r));
        norms.push_back(norm(r));
    }
    return norms;
}

}  // namespace

std::vector<double> cg(const Problem& problem) { return gradients(problem, dot); }
std::vector<double> cocg(const Problem& problem) { return gradients(problem, plain_dot); }
std::vector<double> conjugate_residuals(const Problem& problem) { return residuals(problem, dot); }
std::vector<double> cocr(const Problem& problem) { return residuals(problem, plain_dot); }

std::vector<double> bicg(const Problem& problem) {
    const Matrix turned = adjoint(problem.matrix);
    const auto precondition_shadow = [&](const Block& v) {
        return divide_rows(v, conjugate(problem.divisors));
    };
    Block r = problem.b;
    Block shadow = r;
    Block p = precondition(problem, r);
    Block shadow_p = precondition_shadow(shadow);
    std::vector<double> norms{norm(r)};
    while (unfinished(norms, problem)) {
        const Scalar rho = dot(shadow, precondition(problem, r));
        const Scalar alpha = rho / dot(shadow_p, problem.matrix * p);
        r = r - alpha * (problem.matrix * p);
        shadow = shadow - std::conj(alpha) * (turned * shadow_p);
        const Scalar beta = dot(shadow, precondition(problem, r)) / rho;
        p = precondition(problem, r) + beta * p;
        shadow_p = precondition_shadow(shadow) + std::conj(beta) * shadow_p;
        norms.push_back(norm(r));
    }
    return norms;
}

std::vector<double> cgs(const Problem& problem) {
    Block r = problem.b;
    Block u = r;
    Block p = r;
    std::vector<double> norms{norm(r)};
    while (unfinished(norms, problem)) {
        const Scalar before = dot(problem.b, r);
        const Block image = problem.matrix * precondition(problem, p);
        const Scalar step = before / dot(problem.b, image);
        const Block q = u - step * image;
        r = r - step * (problem.matrix * precondition(problem, u + q));
        const Scalar beta = dot(problem.b, r) / before;
        u = r + beta * q;
        p = u + beta * (q + beta * p);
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
