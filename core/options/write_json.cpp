// Keys and names are the schema's own identifiers, so nothing written here needs an escape.

#include "core/options/write_json.hpp"

#include <fmt/core.h>

#include <cmath>

#include "core/options/names.hpp"
#include "core/options/validate.hpp"
#include "core/options/visit.hpp"
#include "hornbeam/json.hpp"

namespace hornbeam {
namespace detail {
namespace {

template <HasSchema Options>
std::string write_object(const Options& options, const Path& path);

std::string write_preconditioner(const Preconditioner& preconditioner, const Path& path) {
    std::string text;
    const bool found = visit_held<AllMethods>(preconditioner, [&]<class Options>(const Options& held) {
        constexpr bool name_says_all = std::is_empty_v<Options>;
        text = name_says_all ? fmt::format("\"{}\"", Schema<Options>::name) : write_object(held, path);
    });
    if (!found) path.refuse("is an operator, which has no JSON form");
    return text;
}

/// Empty for a value that is written by leaving its key out.
template <class T>
std::string write_value(const T& value, const Path& path) {
    if constexpr (std::same_as<T, Basis>) {
        if (!value.empty()) path.refuse(why_no_json_form<T>);
        return {};
    } else if constexpr (!has_json_form<T>) {
        if (value) path.refuse(why_no_json_form<T>);
        return {};
    } else if constexpr (is_optional<T>) {
        return value ? write_value(*value, path) : std::string();
    } else if constexpr (std::same_as<T, double>) {
        // The shortest digits that read back as the same number, in any locale.
        return std::isinf(value) ? std::string() : fmt::format("{}", value);
    } else if constexpr (std::integral<T>) {
        return fmt::format("{}", value);
    } else if constexpr (std::is_enum_v<T>) {
        return fmt::format("\"{}\"", choice_name(value));
    } else if constexpr (std::same_as<T, Preconditioner>) {
        return write_preconditioner(value, path);
    } else {
        return write_object(value, path);
    }
}

template <HasSchema Options>
std::string write_object(const Options& options, const Path& path) {
    std::string members;
    if constexpr (AllMethods::contains<Options>) {
        members = fmt::format(R"("{}":"{}")", method_key, Schema<Options>::name);
    }
    for_each_field<Options>([&](const auto& field) {
        const std::string value = write_value(options.*field.member, path.child(field.name));
        if (!value.empty())
            members += fmt::format(R"({}"{}":{})", members.empty() ? "" : ",", field.name, value);
    });
    return '{' + members + '}';
}

}  // namespace

std::string preconditioner_json(const Preconditioner& preconditioner) {
    validate(preconditioner);
    return write_preconditioner(preconditioner, Path().child("preconditioner"));
}

}  // namespace detail

std::string to_json(const SolverOptions& options) {
    detail::validate(options);
    std::string text;
    detail::visit_held<detail::Methods>(options,
                                        [&](const auto& held) { text = detail::write_object(held, {}); });
    return text;
}

}  // namespace hornbeam
