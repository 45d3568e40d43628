#pragma once

#include "core/matrix/packed/format.hpp"

namespace hornbeam::detail {

/// Keeps a matrix in the layout that suits its pattern and its present values. The pattern must outlive it.
template <class T>
class BestFormat {
public:
    BestFormat(Backend& backend, const Pattern& pattern, Packing packing,
               Regularity regularity = Regularity::possible);

    /// Packs new values. If any call but the first runs out of memory, products fall back to reading `values`
    /// as CSR.
    void fill(const T* values);

    /// Whether products read the array that fill() was given.
    [[nodiscard]] bool borrows_values() const { return !packed_; }
    [[nodiscard]] Format<T>& format() const { return packed_ ? *packed_ : *unpacked_; }
    /// Increases whenever fill() changes the launches of a product, which invalidates captured CUDA graphs.
    [[nodiscard]] Index revision() const { return revision_ + format().revision(); }

private:
    [[nodiscard]] bool allows_mirroring(const T* values) const;
    void pack(const T* values, bool mirrored);
    void leave_unpacked(const T* values);

    Backend& backend_;
    Pattern pattern_;
    Layout unpacked_layout_;
    std::optional<Survey> survey_;  ///< Empty if the matrix is not to be packed.
    Buffer<std::int32_t> diagonals_;
    std::unique_ptr<Format<T>> unpacked_;
    std::unique_ptr<Format<T>> packed_;
    bool settled_ = false;  ///< Whether a layout has been chosen.
    Index revision_ = 0;
};

}  // namespace hornbeam::detail
