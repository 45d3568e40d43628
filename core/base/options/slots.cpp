#include "core/base/options/slots.hpp"

#include <fmt/core.h>

#include <array>

#include "core/base/options/names.hpp"
#include "core/base/options/validate.hpp"
#include "core/base/options/visit.hpp"
#include "hornbeam/json.hpp"

namespace hornbeam {
namespace detail {
namespace {

/// What each kind of slot holds, in the order of Slot::field.
constexpr std::array<std::string_view, 4> contents{"vectors", "integers", "a sparse matrix",
                                                   "a preconditioner"};

template <class T>
void add_slot(std::vector<Slot>& slots, const std::string& prefix, std::string_view name, T& field) {
    if constexpr (std::same_as<T, std::vector<Preconditioner>>) {
        for (std::size_t k = 0; k < field.size(); ++k)
            slots.push_back({fmt::format("{}{}.{}", prefix, name, k), &field[k]});
    } else if constexpr (std::is_constructible_v<decltype(Slot::field), T*>) {
        slots.push_back({prefix + std::string(name), &field});
    }
}

template <class List, class Holder>
void add_slots(std::vector<Slot>& slots, Holder& holder, const std::string& prefix) {
    visit_held<List>(holder, [&]<class Options>(Options& held) {
        for_each_field<Options>(
            [&](const auto& field) { add_slot(slots, prefix, field.name, held.*field.member); });
    });
}

bool is_named(const Slot& slot, std::string_view name) {
    const bool is_bare = name.find('.') == std::string_view::npos;
    return slot.path == name || (is_bare && slot.path.ends_with(fmt::format(".{}", name)));
}

template <class Field>
Field& find_field(SolverOptions& options, std::string_view name) {
    const std::string_view given = contents.at(decltype(Slot::field)(std::in_place_type<Field*>).index());
    const std::vector<Slot> slots = slots_of(options);
    std::vector<std::string_view> known;
    for (const Slot& slot : slots) {
        const bool fits = std::holds_alternative<Field*>(slot.field);
        if (is_named(slot, name)) {
            if (fits) return *std::get<Field*>(slot.field);
            throw InvalidInput(fmt::format("option '{}' holds {}, but was given {}", slot.path,
                                           contents.at(slot.field.index()), given));
        }
        if (fits) known.push_back(slot.path);
    }
    throw InvalidInput(fmt::format("these options have no field '{}' that holds {}{}{}", printable(name),
                                   given, known.empty() ? "" : "; they have ", alternatives(known)));
}

}  // namespace

std::vector<Slot> slots_of(SolverOptions& options) {
    validate(options);
    std::vector<Slot> slots;
    add_slots<Methods>(slots, options, "");
    for (std::size_t k = 0; k < slots.size(); ++k) {
        if (auto* const* nested = std::get_if<Preconditioner*>(&slots[k].field))
            add_slots<AllMethods>(slots, **nested, slots[k].path + '.');
    }
    return slots;
}

void inherit_arrays(SolverOptions& options, SolverOptions source) {
    const std::vector<Slot> slots = slots_of(options);
    for (const Slot& given : slots_of(source)) {
        const std::string name = given.path.substr(given.path.rfind('.') + 1);
        const auto inherit = [&]<class Field>(const Slot& slot, auto is_filled) {
            auto* const* to = std::get_if<Field*>(&slot.field);
            auto* const* from = std::get_if<Field*>(&given.field);
            if (to != nullptr && from != nullptr && !is_filled(**to)) **to = **from;
        };
        for (const Slot& slot : slots) {
            // The solver of one field has only that field's rows.
            if (!is_named(slot, name) || slot.path.find(".solvers.") != std::string::npos) continue;
            inherit.operator()<Basis>(slot, has_vectors);
            inherit.operator()<std::optional<IndexArray>>(slot, has_indices);
            inherit.operator()<RealMatrix>(slot, has_matrix);
        }
    }
}

}  // namespace detail

void attach_vectors(SolverOptions& options, std::string_view field, const Basis& vectors) {
    detail::find_field<Basis>(options, field) = vectors;
}

void attach_indices(SolverOptions& options, std::string_view field, const IndexArray& indices) {
    detail::find_field<std::optional<IndexArray>>(options, field) = indices;
}

void attach_matrix(SolverOptions& options, std::string_view field, const RealMatrix& matrix) {
    detail::find_field<RealMatrix>(options, field) = matrix;
}

void attach_preconditioner(SolverOptions& options, std::string_view field, Preconditioner preconditioner) {
    detail::find_field<Preconditioner>(options, field) = std::move(preconditioner);
}

}  // namespace hornbeam
