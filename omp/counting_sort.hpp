#pragma once

#include <algorithm>

#include "omp/launcher.hpp"

namespace hornbeam::detail::omp {

/// A stable counting sort of so many items, by keys below `bound`. Each part of the items counts its own
/// keys, and so knows where they go.
///
/// for_part(part, parts, visit) must call visit(key, data...) for each item of a part. Then put(place,
/// data...) is called for each, and `starts` gets the first place of each key, and the end.
template <class Place, class ForPart, class Put>
void counting_sort(const Parallel& on, Index items, Index bound, Place* starts, ForPart for_part, Put put) {
    const Index parts =
        std::clamp<Index>(items / (2 * bound + Threads::least_shared_entries), 1, on.threads().count());
    const auto counts = Buffer<Place>::zeros(on.backend(), parts * bound);
    const auto for_items = [&](auto f) {
        on.threads().share(parts, true, [&](Index first, Index last) {
            for (Index part = first; part < last; ++part) {
                Place* own = counts.data() + part * bound;
                for_part(part, parts, [=](Index key, auto... data) { f(own[key]++, data...); });
            }
        });
    };
    for_items([](auto... /*unused*/) {});
    Place next = 0;
    for (Index key = 0; key < bound; ++key) {
        starts[key] = next;
        for (Index part = 0; part < parts; ++part)
            next += std::exchange(counts.data()[part * bound + key], next);
    }
    starts[bound] = next;
    for_items(put);
}

}  // namespace hornbeam::detail::omp
