#include "core/pack/packed_matrix.hpp"

#include "core/instantiate.hpp"

namespace hornbeam {
namespace detail {
namespace {

template <class T>
class Unpacked final : public Format<T> {
public:
    Unpacked(const CsrMatrix<T>& source, Layout layout)
        : layout_(layout),
          bytes_(source.structure().bytes() + source.values().storage().bytes()),
          multiplier_(source.kernels().csr->multiplier(source.data(), Routine::own)) {}

    [[nodiscard]] Layout layout() const override { return layout_; }
    [[nodiscard]] Index bytes() const override { return bytes_; }
    [[nodiscard]] bool fill() override { return true; }
    bool multiply(const Product<T>& product) override { return multiplier_->multiply(product); }

private:
    Layout layout_;
    Index bytes_;
    std::unique_ptr<Multiplier<T>> multiplier_;
};

/// Packed layouts count rows and columns in 32 bits.
bool fits_packed_indices(const Pattern& a) {
    return a.entries > 0 && std::max(a.size.rows, a.size.columns) < (Index{1} << 31) - (Index{1} << 16);
}

}  // namespace

template <class T>
PackedMatrix<T>::PackedMatrix(std::shared_ptr<Resident<T>> matrix, Packing packing)
    : Operator<T>(matrix->local().executor(), matrix->local().size()), matrix_(std::move(matrix)) {
    const LayoutKernels* kernels = this->backend().layout_kernels();
    const Pattern pattern = matrix_->local().data().pattern;
    const bool packs = kernels != nullptr && packing != Packing::none;
    unpacked_ = std::make_unique<Unpacked<T>>(matrix_->local(), packs ? Layout::balanced : Layout::csr);
    if (!packs || !fits_packed_indices(pattern)) return;
    survey_ = survey(*kernels, pattern, sizeof(T));
    survey_->mirrored = survey_->mirrored && packing == Packing::automatic;
    if (survey_->mirrored) diagonals_ = Buffer<std::int32_t>(this->backend(), survey_->diagonals);
    refill();
}

template <class T>
bool PackedMatrix<T>::values_allow_mirroring() const {
    if (diagonals_.size() == 0) return false;
    const PackedKernels<T>& kernels = *this->kernels().packed;
    const Diagonals diagonals{diagonals_.data(), static_cast<int>(diagonals_.size())};
    if (!kernels.may_be_mirrored(matrix_->local().data(), diagonals)) return false;
    // With no layout to lose, filling the mirrored one is the test.
    if (!settled_) return true;
    const BandFacts facts = kernels.fill_band(matrix_->local().data(), diagonals, {});
    return (facts.symmetric || facts.hermitian) &&
           (facts.strays == 0 || affords_remainder(this->backend(), matrix_->local().data().pattern));
}

template <class T>
void PackedMatrix<T>::drop_layout() {
    revision_ = revision() + 1;
    packed_.reset();
    settled_ = false;
}

template <class T>
void PackedMatrix<T>::pack(bool mirrored) {
    if (!survey_) return;
    drop_layout();
    Backend& backend = this->backend();
    const CsrData<T> source = matrix_->local().data();
    const auto filled = [](std::unique_ptr<Format<T>> format) {
        return format && format->fill() ? std::move(format) : nullptr;
    };
    if (mirrored) packed_ = filled(make_band(backend, source, *survey_, true));
    if (!packed_ && survey_->banded) packed_ = filled(make_band(backend, source, *survey_, false));
    if (!packed_) packed_ = filled(make_slices(backend, source, *survey_));
    settled_ = true;
}

template <class T>
void PackedMatrix<T>::refill() {
    if (layout() == Layout::mirrored) {
        if (!packed_->fill()) pack(false);
    } else if (const bool mirrored = values_allow_mirroring(); mirrored || !settled_) {
        pack(mirrored);
    } else if (!format().fill()) {
        pack(false);
    }
}

template <class T>
void PackedMatrix<T>::apply_and_dot(Block<const T> x, Block<T> y, Block<const T> w, ProductDots<T>* dots) {
    if (!format().multiply({x, y, T{1}, T{0}, x.size.columns == 1 ? dots : nullptr, w.data})) {
        this->kernels().dense->dots(w, y, dots);
    }
}

HB_INSTANTIATE_NATIVE(PackedMatrix);

}  // namespace detail

std::string_view to_string(Layout layout) {
    switch (layout) {
        case Layout::csr:
            return "csr";
        case Layout::balanced:
            return "balanced";
        case Layout::sliced:
            return "sliced";
        case Layout::windowed:
            return "windowed";
        case Layout::patterned:
            return "patterned";
        case Layout::banded:
            return "banded";
        case Layout::mirrored:
            return "mirrored";
    }
    return "unknown";
}

template <Value V>
Layout Packed<V>::layout() const {
    return static_cast<detail::PackedMatrix<detail::Native<V>>&>(this->implementation()).layout();
}

template <Value V>
Index Packed<V>::bytes() const {
    return static_cast<detail::PackedMatrix<detail::Native<V>>&>(this->implementation()).bytes();
}

template <Value V>
void Packed<V>::refresh() const {
    auto& matrix = static_cast<detail::PackedMatrix<detail::Native<V>>&>(this->implementation());
    matrix.resident().fetch_values({});
    matrix.refill();
}

template <Value V>
Packed<V> pack(const Executor& exec, const Csr<V>& matrix, Packing packing) {
    using T = detail::Native<V>;
    auto resident =
        std::make_shared<detail::Resident<T>>(exec, detail::matrix_of(matrix), detail::TransferListener{});
    return detail::Access::wrap<Packed<V>>(
        std::make_shared<detail::PackedMatrix<T>>(std::move(resident), packing));
}

HB_INSTANTIATE_PUBLIC(Packed);
#define HB_PACK(V) template Packed<V> pack(const Executor&, const Csr<V>&, Packing)
HB_FOR_EACH_VALUE(HB_PACK);

}  // namespace hornbeam
