#include "core/matrix/io/same_file.hpp"

#include <fmt/core.h>

namespace hornbeam::detail::io {
namespace {

void require_as_on_first_rank(const MatrixMarketFile& file, const Ranks& ranks, std::uint64_t fingerprint,
                              std::string_view what) {
    const auto own = static_cast<Index>(fingerprint);
    if (ranks.gather(own).front() != own) {
        throw InvalidInput(fmt::format(
            "the ranks were given different files: {} differs from rank 0's in its {}", file.path, what));
    }
    ranks.check();
}

}  // namespace

void require_same_size(const MatrixMarketFile& file, const Ranks& ranks) {
    require_as_on_first_rank(file, ranks, mix(file.header.size.rows, file.header.size.columns), "size");
}

void require_same_entries(const MatrixMarketFile& file, const Ranks& ranks, std::uint64_t fingerprint) {
    require_as_on_first_rank(file, ranks, fingerprint, "entries");
}

}  // namespace hornbeam::detail::io
