#include "core/amg/coarsener.hpp"

#include "core/instantiate.hpp"

namespace hornbeam::detail {
namespace {

/// A level that keeps more of the rows than this would cost more than it gives.
constexpr double stalled_share = 0.8;
/// Over the largest eigenvalue. Theory says 4/3, for an eigenvalue without a margin.
constexpr double smoothing_weight = 1.5;
constexpr Index least_split_entries = 400'000;

template <class T>
class OwnedShortRows {
public:
    OwnedShortRows(Backend& backend, Index rows, int width)
        : width_(width),
          columns_(backend, rows * width),
          weights_(backend, rows * width),
          lengths_(backend, rows) {}

    [[nodiscard]] ShortRows<T> view() const {
        return {columns_.data(), weights_.data(), nullptr, width_, lengths_.data()};
    }

private:
    int width_;
    Buffer<Node> columns_;
    Buffer<T> weights_;
    Buffer<std::uint8_t> lengths_;
};

}  // namespace

template <class T>
Coarsener<T>::Coarsener(Backend& backend, Blocks<const T> a, int width, int distance)
    : backend_(backend),
      height_(a.height),
      width_(width),
      distance_(distance),
      links_(backend, a.graph.entries),
      depth_(backend, a.graph.rows),
      numbers_(backend, a.graph.rows) {}

template <class T>
std::unique_ptr<Coarsener<T>> Coarsener<T>::choose(Backend& backend, const Plan& plan, Index level,
                                                   Blocks<const T> a, LevelScaling<T> scaling,
                                                   Buffer<T>& vectors) {
    auto self = std::make_unique<Coarsener>(backend, a, plan.coarse_block, plan.distance(level));

    // Weaker links make larger aggregates, which a level with many vectors may need.
    const bool splits = self->split(plan, plan.strength, a, scaling) ||
                        (self->count_ > 0 && plan.strength > 0 && self->split(plan, 0, a, scaling));
    if (!splits) return nullptr;
    if (plan.coarsening == Coarsening::aggregation) {
        self->aggregate(a, scaling, vectors);
    } else {
        self->extends_ = plan.extends(level, static_cast<double>(self->count_) / a.graph.rows);
    }
    return self;
}

template <class T>
bool Coarsener<T>::split(const Plan& plan, double strength, Blocks<const T> a, LevelScaling<T> scaling) {
    if (plan.coarsening == Coarsening::classical) {
        kernels().mark_classical_links(a, scaling, strength, links_.data());
    } else {
        kernels().rank_links(a, scaling, strength, plan.keeps_constants(), links_.data());
    }
    count_ = backend_.coarsening_kernels().split(a.graph, distance_, splitting());
    return count_ > 0 && static_cast<double>(count_) * width_ <= stalled_share * a.graph.rows * height_;
}

template <class T>
void Coarsener<T>::aggregate(Blocks<const T> a, LevelScaling<T> scaling, Buffer<T>& vectors) {
    aggregates_ = backend_.coarsening_kernels().aggregate(a.graph, splitting(), count_);
    depth_ = {};
    numbers_ = {};
    const Index rows = Index{a.graph.rows} * height_;
    const Index coarse_rows = Index{count_} * width_;
    tentative_ = Buffer<T>(backend_, aggregates_.entries * height_ * width_);
    Buffer<T> coarse_vectors(backend_, coarse_rows * width_);
    kernels().factor_aggregates({vectors.data(), {rows, width_}, rows}, scaling,
                                backend_.graph_kernels().transpose(aggregates_).graph,
                                {aggregates_, height_, width_, tentative_.data()},
                                {coarse_vectors.data(), {coarse_rows, width_}, coarse_rows});
    vectors = std::move(coarse_vectors);
}

template <class T>
Buffer<T> Coarsener<T>::interpolate_classically(const Plan& plan, Blocks<const T> a,
                                                LevelScaling<T> scaling) {
    const Index rows = a.graph.rows;
    Buffer<T> values(backend_, p_.entries);
    const OwnedShortRows<T> found(backend_, has_patterns_ ? 0 : rows, plan.interpolation_points);
    const ShortRows<T> p =
        has_patterns_ ? ShortRows<T>{p_.own_targets.data(), values.data(), p_.starts} : found.view();
    {
        const OwnedShortRows<T> rough(backend_, extends_ ? rows : 0, std::max(plan.interpolation_points, 4));
        const Buffer<T> reach(backend_, extends_ ? rows : 0);
        const Interpolating<T> level{
            a, scaling, splitting(), plan.hermitian, extends_ ? rough.view() : p, reach.data(), p_};
        kernels().interpolate(level, Pass::near, level.rough);
        if (distance_ > 1) kernels().interpolate(level, Pass::far, level.rough);
        if (extends_) kernels().interpolate(level, Pass::extended, p);
    }
    if (!has_patterns_) p_ = kernels().compress(p, {rows, count_}, values);
    numbers_ = {};
    return values;
}

/// One step of Jacobi on the tentative interpolation (Vaněk, Mandel and Brezina, 1996).
template <class T>
Buffer<T> Coarsener<T>::smooth_aggregates(bool filters, Blocks<const T> a, LevelScaling<T> scaling,
                                          double radius) {
    const Filter filter{links_.data(), filters ? Link::self : Link::weak};
    if (!has_patterns_) p_ = backend_.graph_kernels().multiply({a.graph, aggregates_, filter});
    Buffer<T> values(backend_, p_.entries * height_ * width_);
    const Blocks<const T> tentative{aggregates_, height_, width_, tentative_.data()};
    const Blocks<T> p{p_, height_, width_, values.data()};
    backend_.kernels<T>().block->multiply({a, tentative, p, filter});
    kernels().smooth(a, filter, scaling, static_cast<Real<T>>(smoothing_weight / radius), tentative, p);
    return values;
}

template <class T>
void Coarsener<T>::find_patterns(Graph a) {
    r_ = backend_.graph_kernels().transpose(p_);
    ap_ = backend_.graph_kernels().multiply({a, p_, {}, RowOrder::any});
    coarse_ = backend_.graph_kernels().multiply({r_.graph, ap_});
    whole_p_ = expand(backend_, p_, height_, width_);
    whole_r_ = expand(backend_, r_.graph, width_, height_);
    whole_coarse_ = expand(backend_, coarse_, width_, width_);
    has_patterns_ = true;
}

template <class T>
GalerkinValues<T> Coarsener<T>::compute(const Plan& plan, Blocks<const T> a, LevelScaling<T> scaling,
                                        double radius) {
    GalerkinValues<T> values;
    // Adding weak entries to the diagonal keeps a constant, and no other vector.
    values.p = plan.coarsening == Coarsening::classical
                   ? interpolate_classically(plan, a, scaling)
                   : smooth_aggregates(plan.keeps_constants(), a, scaling, radius);
    // By a refresh, the solver holds all its other memory, so A · p then takes less by coming in parts.
    const Index parts = has_patterns_ && ap_.entries > least_split_entries && width_ == 1 ? 6 : 1;
    if (!has_patterns_) find_patterns(a.graph);

    const BlockKernels<T>& kernels = *backend_.kernels<T>().block;
    const Blocks<const T> p{p_, height_, width_, values.p.data()};
    values.r = Buffer<T>(backend_, p.count());
    const Blocks<T> r{r_.graph, width_, height_, values.r.data()};
    kernels.transpose(p, r_.order.data(), plan.conjugates, r);
    values.coarse = Buffer<T>(backend_, coarse_.entries * width_ * width_);
    Position done = 0;
    for (Index part = 0; part < parts; ++part) {
        const auto first = static_cast<Node>(a.graph.rows * part / parts);
        const auto last = static_cast<Node>(a.graph.rows * (part + 1) / parts);
        const Position end =
            last == ap_.rows ? static_cast<Position>(ap_.entries) : ap_.own_starts.read(last);
        const Buffer<T> values_of_part(backend_, Index{end - done} * height_ * width_);
        const Blocks<T> ap{ap_, height_, width_, values_of_part.data(), std::exchange(done, end)};
        kernels.multiply({.a = a, .b = p, .c = ap, .rows = {first, last}});
        kernels.multiply({.a = r.read_only(),
                          .b = ap.read_only(),
                          .c = {coarse_, width_, width_, values.coarse.data()},
                          .inner = {first, last},
                          .adds = part > 0});
    }
    return values;
}

template <class T>
Index Coarsener<T>::bytes() const {
    Index sum = links_.bytes() + depth_.bytes() + numbers_.bytes() + tentative_.bytes() + r_.order.bytes();
    for (const OwnedGraph* graph :
         {&aggregates_, &p_, &r_.graph, &ap_, &coarse_, &whole_p_, &whole_r_, &whole_coarse_})
        sum += graph->bytes();
    return sum;
}

HB_INSTANTIATE_NATIVE(Coarsener);

}  // namespace hornbeam::detail
