#include "core/matrix/packed/best_format.hpp"

#include "core/base/instantiate.hpp"

namespace hornbeam::detail {
namespace {

/// No packing: SpMV reads the CSR arrays in place.
template <class T>
class Unpacked final : public Format<T> {
public:
    Unpacked(Backend& backend, CsrData<T> source, Layout layout)
        : source_(source),
          layout_(layout),
          multiplier_(CsrKernels<T>::of(backend).multiplier(source, Routine::own)) {}

    [[nodiscard]] Layout layout() const override { return layout_; }
    [[nodiscard]] Index bytes() const override {
        const Pattern& a = source_.pattern;
        return (a.size.rows + 1) * width_of(a.row_ptrs.type) +
               a.entries * (width_of(a.col_idxs.type) + Index{sizeof(T)});
    }
    [[nodiscard]] bool fill(const T* values) override { return values == source_.values; }
    bool multiply(const Product<T>& product) override { return multiplier_->multiply(product); }

private:
    CsrData<T> source_;
    Layout layout_;
    std::unique_ptr<Multiplier<T>> multiplier_;
};

/// Packed layouts count rows and columns in 32 bits.
bool fits_packed_indices(const Pattern& a) {
    return a.entries > 0 && std::max(a.size.rows, a.size.columns) < (Index{1} << 31) - (Index{1} << 16);
}

}  // namespace

template <class T>
BestFormat<T>::BestFormat(Backend& backend, const Pattern& pattern, Packing packing, Regularity regularity)
    : backend_(backend), pattern_(pattern) {
    const bool packs = backend.kernels().find<LayoutKernels>() != nullptr && packing != Packing::none;
    unpacked_layout_ = packs ? Layout::balanced : Layout::csr;
    if (!packs || !fits_packed_indices(pattern)) return;
    survey_ = survey(backend, pattern, sizeof(T), regularity);
    survey_->mirrored = survey_->mirrored && packing == Packing::automatic;
    if (survey_->mirrored) diagonals_ = Buffer<std::int32_t>(backend, survey_->diagonals);
}

template <class T>
bool BestFormat<T>::allows_mirroring(const T* values) const {
    if (diagonals_.size() == 0) return false;
    const PackedKernels<T>& kernels = PackedKernels<T>::of(backend_);
    const Diagonals diagonals{diagonals_.data(), static_cast<int>(diagonals_.size())};
    if (!kernels.may_be_mirrored({pattern_, values}, diagonals)) return false;
    // With no existing layout to lose, just try the mirrored one: filling it tests the symmetry.
    if (!settled_) return true;
    const BandProperties properties = kernels.fill_band({pattern_, values}, diagonals, {});
    return (properties.symmetric || properties.hermitian) &&
           (properties.strays == 0 || affords_remainder(backend_, pattern_));
}

template <class T>
void BestFormat<T>::leave_unpacked(const T* values) {
    if (!packed_ && unpacked_ && unpacked_->fill(values)) return;
    auto fresh = std::make_unique<Unpacked<T>>(backend_, CsrData<T>{pattern_, values}, unpacked_layout_);
    if (packed_ || unpacked_) revision_ = revision() + 1;
    unpacked_ = std::move(fresh);
    packed_.reset();
}

template <class T>
void BestFormat<T>::pack(const T* values, bool mirrored) {
    // Free the old layout first, to make room.
    if (packed_ || unpacked_) leave_unpacked(values);
    settled_ = false;
    const auto filled = [&](std::unique_ptr<Format<T>> format) {
        return format && format->fill(values) ? std::move(format) : nullptr;
    };
    if (mirrored) packed_ = filled(make_band<T>(backend_, pattern_, *survey_, true));
    if (!packed_ && survey_->banded) packed_ = filled(make_band<T>(backend_, pattern_, *survey_, false));
    if (!packed_) packed_ = filled(make_slices<T>(backend_, pattern_, *survey_));
    if (!packed_) leave_unpacked(values);
    ++revision_;
    settled_ = true;
}

template <class T>
void BestFormat<T>::fill(const T* values) {
    const bool was_mirrored = packed_ && packed_->layout() == Layout::mirrored;
    const bool mirrored = !was_mirrored && allows_mirroring(values);
    if (survey_ && (mirrored || !settled_)) {
        pack(values, mirrored);
    } else if (!packed_) {
        leave_unpacked(values);
    } else if (!packed_->fill(values)) {
        pack(values, false);
    }
}

HB_INSTANTIATE_NATIVE(BestFormat);

}  // namespace hornbeam::detail
