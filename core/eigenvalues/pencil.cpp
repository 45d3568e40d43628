#include "core/eigenvalues/pencil.hpp"

#include "core/base/instantiate.hpp"
#include "core/matrix/operator/in_batches.hpp"

namespace hornbeam::detail {

template <class T>
Pencil<T>::Pencil(SystemPointer<T> stiffness, SystemPointer<T> mass)
    : stiffness_(std::move(stiffness)),
      mass_(std::move(mass)),
      order_(ranks().total(stiffness_->size().rows)) {}

template <class T>
MultiVector<T> Pencil<T>::allocate(Index columns) const {
    MultiVector<T> vectors;
    vectors.reserve(stiffness_->backend(), {stiffness_->size().rows, columns});
    return vectors;
}

template <class T>
void Pencil<T>::randomise(Out x) {
    for (Index j = 0; j < x.size.columns; ++j)
        dense().fill_with_noise(x.columns(j, 1), static_cast<Index>(mix(ranks().seed(seeds_++), 0)), 0);
}

template <class T>
void Pencil<T>::times_stiffness(In x, Out y) const {
    if (x.size.columns > 0) stiffness_->product()->apply_scaled(T{1}, x, T{0}, y);
}

template <class T>
void Pencil<T>::times_mass(In x, Out y) const {
    if (x.size.columns == 0 || (!mass_ && x.data == y.data)) return;
    mass_ ? mass_->product()->apply_scaled(T{1}, x, T{0}, y) : dense().copy(x, y);
}

template <class T>
void Pencil<T>::apply(Operator<T>& inverse, In x, Out y) const {
    in_batches(x, y, [&](In some, Out results) {
        inverse.prepare(some.size.columns);
        ranks().steadily([&] { inverse.apply(some, results); });
    });
}

template <class T>
template <class S, class Write>
std::vector<S> Pencil<T>::totals(Index count, Write write) {
    Backend& backend = stiffness_->backend();
    std::vector<S> sums(count);
    if (count == 0) return sums;
    S* place = reinterpret_cast<S*>(results_.reserve(backend, count * Index{sizeof(S)}));
    write(place);
    ranks().sum(place, count);
    backend.download(sums.data(), place, count * Index{sizeof(S)});
    return sums;
}

template <class T>
Eigen::VectorXd Pencil<T>::norms(In x) {
    Eigen::VectorXd norms(x.size.columns);
    std::ranges::transform(
        totals<SquareSum>(x.size.columns, [&](SquareSum* sums) { dense().square_sums(x, nullptr, sums); }),
        norms.begin(), [](const SquareSum& sum) { return norm_of(sum); });
    return norms;
}

template <class T>
Eigen::VectorXd Pencil<T>::dots(In x, In y) {
    Eigen::VectorXd dots(x.size.columns);
    std::ranges::transform(
        totals<ProductDots<T>>(x.size.columns, [&](ProductDots<T>* sums) { dense().dots(x, y, sums); }),
        dots.begin(), [](const ProductDots<T>& sum) { return real(sum[0]); });
    return dots;
}

template <class T>
Small<T> Pencil<T>::inner(In a, In b) {
    using Dot = Sums<T, 1>;
    Small<T> products(a.size.columns, b.size.columns);
    const auto write = [&](Dot* sums) {
        dense().inner_products(a, b, {&(*sums)[0], {a.size.columns, b.size.columns}, a.size.columns});
    };
    std::ranges::transform(totals<Dot>(products.size(), write), products.data(),
                           [](const Dot& sum) { return HostValue<T>(to_public(sum[0])); });
    return products;
}

template <class T>
void Pencil<T>::combine(In a, const Small<T>& coefficients, Out y, Real<T> keep) {
    if (coefficients.size() == 0) return;
    Backend& backend = stiffness_->backend();
    const std::vector<Public<T>> rounded(coefficients.data(), coefficients.data() + coefficients.size());
    const In factors{coefficients_.reserve(backend, coefficients.size()),
                     {coefficients.rows(), coefficients.cols()},
                     coefficients.rows()};
    coefficients_.upload({native(rounded.data()), rounded.size()});
    dense().product(T{1}, a.columns(0, coefficients.rows()), factors, T{keep},
                    y.columns(0, coefficients.cols()));
}

template <class T>
void Pencil<T>::scale(Out x, const Eigen::VectorXd& factors) const {
    for (Index j = 0; j < factors.size(); ++j)
        dense().update(T{finite_or_zero(static_cast<Real<T>>(factors[j]))}, x.columns(j, 1), T{0},
                       x.columns(j, 1));
}

/// Each round takes one block of inner products and one combination: block Gram-Schmidt, with the Gram matrix
/// of the remainders from Pythagoras' theorem, and then its eigenvectors (Stathopoulos and Wu, 2002). Where
/// much has cancelled, the next round mends the result.
template <class T>
typename Pencil<T>::Extension Pencil<T>::extend(Out basis, Index count, Out times_m, Out spare) {
    constexpr int most_rounds = 5;
    constexpr double safe_square = std::is_same_v<Real<T>, float> ? 0.25 : 0.01;
    const Index known = basis.size.columns - count;
    const Eigen::VectorXd lengths = norms(basis.columns(known, count));
    scale(basis.columns(known, count), lengths.cwiseInverse());
    Extension extension{count, Small<T>::Zero(known, count)};
    for (int round = 0; round < most_rounds && count > 0; ++round) {
        const Out fresh = basis.columns(known, count);
        if (mass_) times_mass(fresh, times_m.columns(0, count));
        const Small<T> products =
            inner(basis.columns(0, known + count), mass_ ? times_m.columns(0, count) : fresh);
        if (round == 0) extension.projection = products.topRows(known) * lengths.asDiagonal();
        if (!products.allFinite()) return {0, extension.projection};
        const Eigen::VectorXd inverse_lengths = products.bottomRows(count).diagonal().real().unaryExpr(
            [](double square) { return finite_or_zero(1 / std::sqrt(std::abs(square))); });
        const Small<T> along = products.topRows(known) * inverse_lengths.asDiagonal();
        const Small<T> gram =
            inverse_lengths.asDiagonal() * products.bottomRows(count) * inverse_lengths.asDiagonal();
        const auto [squares, directions] =
            decompose_hermitian<HostValue<T>>(gram - times<HostValue<T>>(along.adjoint(), along));
        if (squares[0] < -safe_square) throw InvalidInput("M is not positive definite");

        Index kept = std::min(count, order_ - known);
        while (round + 1 == most_rounds && kept > 0 && squares[count - kept] < safe_square) --kept;
        const Eigen::VectorXd stretches =
            squares.tail(kept).cwiseMax(8 * epsilon<T>).cwiseSqrt().cwiseInverse();
        const Small<T> turn = directions.rightCols(kept) * stretches.asDiagonal();
        Small<T> step(known + count, kept);
        step << -times(along, turn), inverse_lengths.asDiagonal() * turn;
        combine(basis, step, spare);
        dense().copy(spare.columns(0, kept), basis.columns(known, kept));
        // The known vectors' own error comes along, and must not grow from one block to the next.
        const Small<T> taken = step.topRows(known);
        const bool is_done =
            kept == 0 ||
            (squares[count - kept] >= safe_square &&
             decompose_hermitian(times<HostValue<T>>(taken.adjoint(), taken)).values.maxCoeff() <= 1);
        count = kept;
        if (is_done) break;
    }
    times_mass(basis.columns(known, count), times_m.columns(0, count));
    extension.count = count;
    return extension;
}

HB_INSTANTIATE_NATIVE(Pencil);

}  // namespace hornbeam::detail
