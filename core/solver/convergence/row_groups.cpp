// Rows are small for one of two reasons. Where the solution decays, their sizes fall off gradually, and a
// norm may ignore them. Where they belong to another physical field, or lie beside penalty rows, their sizes
// form a separate cluster in the histogram, which must be tested by itself.

#include "core/solver/convergence/row_groups.hpp"

#include <algorithm>
#include <span>

namespace hornbeam::detail {
namespace {

using Band = SizeHistogram::Band;
using Bands = std::span<const Band>;

/// This many empty bands separate two clusters.
constexpr int gap_bands = 2;
/// A field has at least this share of the rows. The shells around a point source have less.
constexpr double field_share = 0.1;
/// A cluster is thin if it has too few rows for a field. More thin clusters than this are taken for the steps
/// of a steep decay.
constexpr Index most_thin_clusters = 2;
/// A gap of this many bands is too wide to be one step of a decay.
constexpr int cliff_bands = 8;
/// No choice of units separates two fields by more than this many bands, which is 48 digits.
constexpr int deepest_field_bands = 80;
/// Rows whose largest entries differ by this many bits are of different kinds.
constexpr int unlike_bits = 5;
/// Within a group, rows whose entries are smaller by this many bits are tested against their own sizes.
constexpr int uneven_bits = 8;

double total(Bands bands, double Band::*share) {
    double sum = 0;
    for (const Band& band : bands) sum += band.*share;
    return sum;
}

int heaviest(Bands bands) { return std::ranges::max(bands, {}, &Band::heaviest).heaviest; }
int lightest(Bands bands) { return std::ranges::min(bands, {}, &Band::lightest).lightest; }

/// Whether the rows are all heavier, or all lighter, than those of `top`.
bool are_unlike(Bands bands, const Band& top) {
    return heaviest(bands) + unlike_bits <= top.lightest || lightest(bands) >= top.heaviest + unlike_bits;
}

/// The runs of bands between the gaps.
std::vector<Bands> clusters_of(Bands bands) {
    std::vector<Bands> clusters;
    for (std::size_t first = 0, k = 1; k <= bands.size(); ++k) {
        if (k < bands.size() && bands[k].number + gap_bands >= bands[k - 1].number) continue;
        clusters.push_back(bands.subspan(first, k - first));
        first = k;
    }
    return clusters;
}

/// Only the cluster's top bands are counted, since the rest is their decaying tail.
bool is_thin(Bands cluster) {
    return total(cluster.first(std::min<std::size_t>(5, cluster.size())), &Band::share) < field_share;
}

/// Whether a thin cluster is more than the last few rows of the decay above it.
bool stands_alone(Bands cluster, Bands above) {
    const int gap = above.back().number - cluster.front().number - 1;
    return gap >= cliff_bands ||
           (4 * gap >= std::ssize(above) && std::ranges::any_of(cluster, &Band::is_loaded));
}

/// Whether band k is a peak after a valley, which marks a field whose gap is filled by the tail of another.
/// Rows with no load and ordinary entries do not count, as they may be just the noise at the end of a decay.
bool is_peak(Bands cluster, std::size_t k, const Band& top) {
    const int depth = top.number - cluster[k].number;
    if (k == 0 || depth < 4 || depth > deepest_field_bands) return false;
    const Bands peak = cluster.subspan(k, std::min<std::size_t>(2, cluster.size() - k));
    const auto share = lightest(peak) + unlike_bits <= top.lightest ? &Band::share : &Band::loaded_share;
    const bool follows_empty_band = cluster[k - 1].number > cluster[k].number + 1;
    const double valley = follows_empty_band ? 0 : cluster[k - 1].*share;
    const double height = total(peak, share);
    return height >= field_share && height >= 5 * valley;
}

/// The first band of each group.
std::vector<const Band*> tops_of(Bands bands) {
    const std::vector<Bands> clusters = clusters_of(bands);
    const bool is_staircase = std::ranges::count_if(clusters, is_thin) > most_thin_clusters;
    std::vector<const Band*> tops{bands.data()};
    for (std::size_t c = 0; c < clusters.size(); ++c) {
        const Bands cluster = clusters[c];
        const bool may_be_field =
            c > 0 && tops.back()->number - cluster.front().number <= deepest_field_bands;
        const bool is_field =
            may_be_field && (!is_thin(cluster) || (!is_staircase && stands_alone(cluster, clusters[c - 1])));
        if (is_field || (c > 0 && are_unlike(cluster, *tops.back()))) tops.push_back(cluster.data());
        for (std::size_t k = 0; k < cluster.size(); ++k) {
            if (is_peak(cluster, k, *tops.back())) tops.push_back(&cluster[k]);
        }
    }
    tops.resize(std::min<std::size_t>(tops.size(), SizeHistogram::most_groups));
    return tops;
}

}  // namespace

void SizeHistogram::collect(const Ranks& ranks, Index rows, Index stride) {
    auto samples = static_cast<double>(divide_up(rows, stride));
    std::span<SizeBand> table(on_executor_.data(), SizeBand::count);
    if (!ranks.backend().has_host_memory()) {
        on_host_.resize(SizeBand::count);
        on_executor_.download(on_host_);
        table = on_host_;
    }
    if (ranks) {
        // Ranks sample at different strides, so their samples are counted as rows.
        std::vector<Index> extremes;
        std::vector<double> counts;
        for (const SizeBand& band : table) {
            for (const Word word : {band.heaviest, band.lightest, band.is_loaded})
                extremes.push_back(static_cast<Index>(word));
            for (const Word word : {band.samples, band.loaded_samples})
                counts.push_back(static_cast<double>(word * stride));
        }
        counts.push_back(static_cast<double>(rows));
        ranks.add_up(counts);
        samples = counts.back();
        ranks.communicator().all_reduce_max(extremes);
        for (std::size_t k = 0; k < table.size(); ++k) {
            table[k] = {static_cast<Word>(extremes[3 * k]), static_cast<Word>(extremes[3 * k + 1]),
                        static_cast<Word>(extremes[3 * k + 2]), static_cast<Word>(counts[2 * k]),
                        static_cast<Word>(counts[2 * k + 1])};
        }
    }
    bands_.clear();
    for (int k = SizeBand::count - 1; k >= 0; --k) {
        const SizeBand& band = table[k];
        if (band.heaviest == 0) continue;
        bands_.push_back({k, static_cast<int>(band.heaviest) - SizeBand::bias,
                          SizeBand::bias - static_cast<int>(band.lightest), band.is_loaded != 0,
                          static_cast<double>(band.samples) / samples,
                          static_cast<double>(band.loaded_samples) / samples});
    }
}

double SizeHistogram::lower_limit(int band) const {
    return std::ldexp(1.0, band * SizeBand::bits + shift_ - SizeBand::bias);
}

std::vector<RowGroup> SizeHistogram::groups() const {
    return groups_from(bands_.empty() ? std::vector<const Band*>() : tops_of(bands_));
}

std::vector<RowGroup> SizeHistogram::groups_of_components() const {
    constexpr int bands_in_a_group = 4;
    std::vector<const Band*> tops;
    for (const Band& band : bands_) {
        if (std::ssize(tops) == most_groups || bands_.front().number - band.number > deepest_field_bands)
            break;
        if (tops.empty() || tops.back()->number - band.number >= bands_in_a_group) tops.push_back(&band);
    }
    std::vector<RowGroup> groups = groups_from(tops);
    for (RowGroup& group : groups) group.depth = 1;
    return groups;
}

std::vector<RowGroup> SizeHistogram::groups_from(const std::vector<const Band*>& tops) const {
    double bound = std::numeric_limits<double>::infinity();
    if (tops.empty()) return {{0, bound, smallest_normal<double>}};
    std::vector<RowGroup> groups;
    for (std::size_t g = 0; g < tops.size(); ++g) {
        const Band& top = *tops[g];
        const bool is_last = g + 1 == tops.size();
        const Bands own(&top, is_last ? bands_.data() + bands_.size() : tops[g + 1]);
        const int spread = top.lightest - lightest(own);
        const double least = is_last ? 0 : lower_limit(own.back().number);
        groups.push_back({least, std::exchange(bound, least), lower_limit(top.number),
                          std::ldexp(1.0, std::min(top.heaviest, 1000)),
                          spread >= uneven_bits ? std::ldexp(1.0, -std::min(spread, 400)) : 1});
    }
    return groups;
}

std::pair<int, int> SizeHistogram::range_of_entries() const {
    return bands_.empty() ? std::pair{0, 0} : std::pair{lightest(bands_), heaviest(bands_)};
}

}  // namespace hornbeam::detail
