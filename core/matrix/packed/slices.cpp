#include "core/base/instantiate.hpp"
#include "core/matrix/packed/format.hpp"

namespace hornbeam::detail {
namespace {

/// Slices must hold this fraction of all entries. Windows must hold this fraction of what plain slices would.
constexpr double least_sliced = 0.7;
constexpr double least_windowed = 0.99;

/// The part of a sliced layout that does not depend on values.
class SlicedPattern {
public:
    static std::optional<SlicedPattern> analyse(Backend& backend, const Pattern& a, const Survey& survey) {
        const LayoutKernels& kernels = LayoutKernels::of(backend);
        SlicedPattern result;
        result.rows_ = a.size.rows;
        result.selection_.longest_row = survey.longest_sliced_row;
        result.order_ = kernels.order_lanes(a, result.selection_);
        const auto entries = static_cast<double>(result.order_.entries);
        const bool all_or_none = !affords_remainder(backend, a);
        if (entries < (all_or_none ? 1 : least_sliced) * static_cast<double>(a.entries) ||
            static_cast<double>(result.order_.lane_steps) > kernels.preferences().most_lane_waste * entries) {
            return {};
        }
        if (!(survey.patterned && result.try_patterns(kernels, a)) &&
            !result.try_windows(backend, a, all_or_none ? 1 : least_windowed)) {
            result.table_ = with_spare_entries<std::int32_t>(backend, result.order_.entries);
            kernels.write_columns(a, result.selection_, result.view(), result.table_.data(), nullptr);
        }
        return result;
    }

    template <class T>
    static Buffer<T> with_spare_entries(Backend& backend, Index entries) {
        Buffer<T> buffer(backend, entries + spare_entries);
        backend.zero(buffer.data() + entries, spare_entries * Index{sizeof(T)});
        return buffer;
    }

    [[nodiscard]] Slices view() const {
        return {layout_,
                rows_,
                order_.entries,
                order_.starts.size() - 1,
                order_.starts.data(),
                order_.lanes.data(),
                table_.data(),
                codes_.data()};
    }
    [[nodiscard]] const Selection& selection() const { return selection_; }
    [[nodiscard]] Index entries() const { return order_.entries; }
    [[nodiscard]] Index bytes() const {
        return order_.starts.bytes() + order_.lanes.bytes() + table_.bytes() + codes_.bytes();
    }

private:
    bool try_patterns(const LayoutKernels& kernels, const Pattern& a) {
        std::optional<Dictionary> dictionary = kernels.find_patterns(a, view());
        if (!dictionary) return false;
        layout_ = Layout::patterned;
        table_ = std::move(dictionary->offsets);
        codes_ = std::move(dictionary->codes);
        return true;
    }

    bool try_windows(Backend& backend, const Pattern& a, double least_share) {
        const LayoutKernels& kernels = LayoutKernels::of(backend);
        Pages pages = kernels.choose_pages(a, selection_.longest_row);
        if (!pages.reach_all) {
            Selection paged = selection_;
            paged.pages = pages.table.data();
            LaneOrder order = kernels.order_lanes(a, paged);
            if (static_cast<double>(order.entries) < least_share * static_cast<double>(order_.entries))
                return false;
            order_ = std::move(order);
            selection_ = paged;
        }
        layout_ = Layout::windowed;
        table_ = std::move(pages.table);
        codes_ = with_spare_entries<std::uint16_t>(backend, order_.entries);
        kernels.write_columns(a, selection_, view(), nullptr, codes_.data());
        return true;
    }

    Layout layout_ = Layout::sliced;
    Index rows_ = 0;
    Selection selection_;
    LaneOrder order_;
    Buffer<std::int32_t> table_;
    Buffer<std::uint16_t> codes_;
};

template <class T>
class SlicedFormat final : public Format<T> {
public:
    SlicedFormat(Backend& backend, Pattern source, SlicedPattern pattern)
        : kernels_(PackedKernels<T>::of(backend)),
          source_(source),
          pattern_(std::move(pattern)),
          values_(SlicedPattern::with_spare_entries<T>(backend, pattern_.entries())) {
        if (pattern_.entries() < source.entries) remainder_.emplace(backend, source, pattern_.selection());
    }

    [[nodiscard]] Layout layout() const override { return pattern_.view().layout; }

    [[nodiscard]] Index bytes() const override {
        return pattern_.bytes() + pattern_.entries() * Index{sizeof(T)} +
               (remainder_ ? remainder_->bytes() : 0);
    }

    [[nodiscard]] bool fill(const T* values) override {
        kernels_.fill_slices({source_, values}, pattern_.selection(), pattern_.view(), values_.data());
        if (remainder_) remainder_->fill(values);
        return true;
    }

    bool multiply(const Product<T>& product) override {
        return Remainder<T>::multiply(remainder_, product, [&](const Product<T>& main) {
            kernels_.multiply_slices(pattern_.view(), values_.data(), main);
        });
    }

private:
    const PackedKernels<T>& kernels_;
    Pattern source_;
    SlicedPattern pattern_;
    Buffer<T> values_;
    std::optional<Remainder<T>> remainder_;
};

}  // namespace

template <class T>
std::unique_ptr<Format<T>> make_slices(Backend& backend, Pattern source, const Survey& survey) {
    std::optional<SlicedPattern> pattern = SlicedPattern::analyse(backend, source, survey);
    if (!pattern) return nullptr;
    return std::make_unique<SlicedFormat<T>>(backend, source, std::move(*pattern));
}

#define HB_MAKE_SLICES(V) \
    template std::unique_ptr<Format<Native<V>>> make_slices(Backend&, Pattern, const Survey&)
HB_FOR_EACH_VALUE(HB_MAKE_SLICES);

}  // namespace hornbeam::detail
