#include <algorithm>

#include "core/parallel.hpp"
#include "core/problems/generator.hpp"

namespace hornbeam::detail::problems {
namespace {

/// The graph Laplacian of lattice points that are each moved by up to one cell. Two adjacent points are
/// joined if they end up closer than 1.5, and always along x, so that every point reaches the boundary.
class Mesh final : public RowGenerator {
public:
    explicit Mesh(Index side) : side_(side), points_{{side, side, side}} {}

    void fill(Index index, Row& row) const override {
        const Point point = points_.point(index);
        const std::array<double, 3> own_shift = shift(index);
        const bool on_boundary = std::ranges::min(point) == 0 || std::ranges::max(point) == side_ - 1;
        double diagonal = on_boundary ? 1 : 0;
        std::size_t diagonal_place = 0;

        for_each_point(points_.neighbourhood(point), [&](const Point& other) {
            const Index column = points_.number(other);
            if (column == index) {
                diagonal_place = row.size();
                row.add(index, 0);
                return;
            }
            const std::array<double, 3> other_shift = shift(column);
            double distance_squared = 0;
            for (int axis = 0; axis < 3; ++axis) {
                // Bracketed so that the other point finds exactly the negative.
                const double step =
                    static_cast<double>(other[axis] - point[axis]) + (other_shift[axis] - own_shift[axis]);
                distance_squared += step * step;
            }
            if (distance_squared < 1.5 * 1.5 || (other[1] == point[1] && other[2] == point[2])) {
                const double weight = 1 / (0.1 + distance_squared);
                row.add(column, -weight);
                diagonal += weight;
            }
        });
        row[diagonal_place].value = diagonal;
    }

private:
    static std::array<double, 3> shift(Index point) {
        return {uniform(3 * point), uniform(3 * point + 1), uniform(3 * point + 2)};
    }

    Index side_;
    Lattice points_;
};

/// The mesh, with its points renumbered at random within each run of 256.
class Unstructured final : public RowGenerator {
public:
    Unstructured(Index side, const Executor& host)
        : mesh_(side), old_places_(side * side * side), new_places_(old_places_.size()) {
        const Index points = std::ssize(old_places_);
        parallel_for(host, (points + run - 1) / run,
                     [&](Index number) { shuffle(number * run, std::min(run, points - number * run)); });
    }

    void fill(Index index, Row& row) const override {
        mesh_.fill(renumbered(index, old_places_), row);
        for (RowEntry& entry : row)
            entry.column = static_cast<std::int32_t>(renumbered(entry.column, new_places_));
        row.sort_by_column();
    }

    Index length(Index index, Row& scratch) const override {
        return mesh_.length(renumbered(index, old_places_), scratch);
    }

private:
    static constexpr Index run = 256;
    using Places = std::vector<std::uint8_t>;

    static Index renumbered(Index point, const Places& places) { return point / run * run + places[point]; }

    void shuffle(Index first, Index count) {
        std::array<std::pair<double, std::uint8_t>, run> lots{};
        for (Index place = 0; place < count; ++place) {
            lots[place] = {uniform(first + place, 2), static_cast<std::uint8_t>(place)};
        }
        std::sort(lots.begin(), lots.begin() + count);
        for (Index place = 0; place < count; ++place) {
            old_places_[first + place] = lots[place].second;
            new_places_[first + lots[place].second] = static_cast<std::uint8_t>(place);
        }
    }

    Mesh mesh_;
    /// Where in its run each new point came from, and where each old point went.
    Places old_places_;
    Places new_places_;
};

}  // namespace

std::unique_ptr<RowGenerator> make_mesh(Index side, const Executor& /*host*/) {
    return std::make_unique<Mesh>(side);
}
std::unique_ptr<RowGenerator> make_unstructured(Index side, const Executor& host) {
    return std::make_unique<Unstructured>(side, host);
}

}  // namespace hornbeam::detail::problems
