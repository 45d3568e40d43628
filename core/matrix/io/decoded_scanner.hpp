#pragma once

#include <limits>

#include "core/matrix/io/scanner.hpp"

namespace hornbeam::detail::io {

/// A Scanner for a block of entries that are in memory already, so that all formats pass the same checks.
class DecodedScanner {
public:
    DecodedScanner(const DecodedEntries& entries, Index first, Index end, Tally& tally)
        : entries_(&entries), at_(first), end_(end), tally_(&tally) {}

    bool find_entry() {
        indices_ = &entries_->rows;
        return at_ < end_;
    }

    Index index(Index count, const char* what) {
        const Index index = (*std::exchange(indices_, &entries_->columns))[at_];
        if (index < 0 || index >= count) refuse_index(index, count, what);
        return index;
    }

    template <Value V>
    V value(Field field) {
        if (field == Field::pattern) return V{1};
        const auto real = narrowed<Real<V>>(entries_->real[at_]);
        if constexpr (is_complex<V>) {
            if (field == Field::complex) return {real, narrowed<Real<V>>(entries_->imaginary[at_])};
        }
        return real;
    }

    [[nodiscard]] bool underflowed() const { return tally_->last_underflow == tally_->entries; }

    void finish_entry(Field /*field*/) {
        ++at_;
        ++tally_->entries;
    }

    [[nodiscard]] Index finished_entries() const { return tally_->entries; }

private:
    template <class R>
    R narrowed(double exact) {
        if (std::isfinite(exact) && std::abs(exact) > std::numeric_limits<R>::max()) refuse_overflow(exact);
        const auto number = static_cast<R>(exact);
        if (std::abs(number - exact) > std::numeric_limits<R>::epsilon() * std::abs(exact))
            tally_->last_underflow = tally_->entries;
        return number;
    }

    [[noreturn]] static void refuse_index(Index index, Index count, const char* what);
    [[noreturn]] static void refuse_overflow(double value);

    const DecodedEntries* entries_;
    const std::vector<Index>* indices_ = nullptr;
    Index at_;
    Index end_;
    Tally* tally_;
};

}  // namespace hornbeam::detail::io
