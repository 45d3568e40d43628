#pragma once

#include <array>
#include <bit>

#include "core/base/traps.hpp"
#include "core/matrix/operator/adapters.hpp"
#include "hornbeam/preconditioners.hpp"

namespace hornbeam::detail {

/// The caller's operators may send messages, so no rank may start the next before all have finished the last.
enum class SendsMessages : bool { no, perhaps };

/// Joins the ranks' own operators, such as callbacks, into one distributed operator. Every rank gets the same
/// traits, since all must make the same choices. If an operator throws, its result is NaN, which ends the
/// solve on all ranks, and the exception is then thrown on all.
template <class T>
class OnEachRank final : public Adapter<T> {
public:
    /// All ranks make it together.
    OnEachRank(const OperatorPointer<T>& own, std::shared_ptr<Communicator> communicator,
               SendsMessages sends_messages)
        : Adapter<T>(own->executor(), own, own->size(), communicator.get()),
          communicator_(std::move(communicator)),
          sends_messages_(sends_messages) {
        agree();
    }

    /// Collective. Call it after the operators may have changed.
    void agree() {
        const OperatorTraits own = this->inner().traits();
        const auto lack = [](bool has) { return has ? 0.0 : 1.0; };
        Factors factors;
        this->inner().describe({.factors = &factors});
        std::array sums{lack(own.is_linear),
                        lack(own.has_adjoint),
                        lack(own.has_diagonal),
                        lack(own.takes_several_columns),
                        static_cast<double>(factors.nonzeros),
                        static_cast<double>(factors.replaced_pivots),
                        static_cast<double>(factors.null_pivots),
                        this->size().rows > 0 ? 1.0 : 0.0};
        this->ranks().add_up(sums);
        agreed_ = {.has_adjoint = sums[1] == 0,
                   .is_linear = sums[0] == 0,
                   .has_diagonal = sums[2] == 0,
                   .takes_several_columns = sums[3] == 0};
        // Positive doubles are in the order of their bits.
        factors_ = {static_cast<Index>(sums[4]), static_cast<Index>(sums[5]),
                    std::bit_cast<double>(this->ranks().largest(std::bit_cast<Index>(factors.shift))),
                    static_cast<Index>(sums[6])};
        if (sums[7] == 1) share_figures_of_whole_matrix(factors);
    }

    void describe(const Description& description) override {
        this->inner().describe(
            {.hierarchy = description.hierarchy, .times_cycles = description.times_cycles});
        description.add(factors_);
    }

    void apply(MultiVectorView<const T> x, MultiVectorView<T> y) override { call(&Operator<T>::apply, x, y); }
    void apply_adjoint(MultiVectorView<const T> x, MultiVectorView<T> y) override {
        call(&Operator<T>::apply_adjoint, x, y);
    }
    void write_diagonal(T* diagonal) override { this->inner().write_diagonal(diagonal); }

private:
    [[nodiscard]] OperatorTraits own_traits(const OperatorTraits& /*children*/) const override {
        return agreed_;
    }

    /// One rank has all rows. The others have no such figures, so the sums are that rank's.
    void share_figures_of_whole_matrix(const Factors& own) {
        const auto code = [](auto choice) { return choice ? 1.0 + static_cast<int>(*choice) : 0.0; };
        const auto flag = [](const auto& figure) { return figure ? 1.0 : 0.0; };
        const Determinant determinant = own.determinant.value_or(Determinant{0});
        const Inertia inertia = own.inertia.value_or(Inertia{});
        std::array sums{code(own.factorization),
                        code(own.precision),
                        flag(own.determinant),
                        determinant.sign.real(),
                        determinant.sign.imag(),
                        determinant.log_abs,
                        flag(own.inertia),
                        static_cast<double>(inertia.positive),
                        static_cast<double>(inertia.negative),
                        static_cast<double>(inertia.zero)};
        this->ranks().add_up(sums);
        const auto whole = [&](int place) { return static_cast<Index>(sums.at(place)); };
        if (whole(0) > 0) factors_.factorization = static_cast<Factorization>(whole(0) - 1);
        if (whole(1) > 0) factors_.precision = static_cast<Precision>(whole(1) - 1);
        if (whole(2) > 0) factors_.determinant = Determinant{{sums[3], sums[4]}, sums[5]};
        if (whole(6) > 0) factors_.inertia = Inertia{whole(7), whole(8), whole(9)};
    }

    void call(Application<T> application, MultiVectorView<const T> x, MultiVectorView<T> y) {
        const Ranks ranks = this->ranks();
        const auto apply_to_all = [&] {
            const HeldTraps held;
            if (sends_messages_ == SendsMessages::no) return (this->inner().*application)(x, y);
            const Index width = agreed_.takes_several_columns ? x.size.columns : 1;
            for (Index first = 0; first < x.size.columns; first += width)
                ranks.together(
                    [&] { (this->inner().*application)(x.columns(first, width), y.columns(first, width)); });
        };
        ranks.check();
        if (!ranks.run_callback(std::cref(apply_to_all))) this->dense().fill(y, T{not_a_number<T>});
    }

    std::shared_ptr<Communicator> communicator_;
    SendsMessages sends_messages_;
    Factors factors_;
    OperatorTraits agreed_;
};

}  // namespace hornbeam::detail
