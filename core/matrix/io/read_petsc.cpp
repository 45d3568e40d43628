// PETSc's binary files: big-endian objects, one after another, each led by the number of its class. The file
// does not say whether its values are double, complex or single, but only one of these makes the lengths fit.

#include <fmt/core.h>

#include <limits>

#include "core/matrix/io/decoded.hpp"

namespace hornbeam::detail::io {
namespace {

constexpr Index petsc_vector = 1211214;
constexpr Index petsc_matrix = 1211216;
constexpr Index petsc_index_set = 1211218;

struct PetscObject {
    Size size{};
    bool is_vector = false;
    std::optional<Numbers> row_lengths{};  ///< Of a sparse matrix.
    Numbers columns{};
    Numbers values{};
};

class PetscParser {
public:
    PetscParser(std::string_view bytes, const ReadLimits& limits)
        : rest_(bytes), limits_(limits), width_(bytes[1] == 0 ? 8 : 4) {}

    /// Nothing at the end, or at an object of another class.
    std::optional<PetscObject> next() {
        while (class_at(0) == petsc_index_set) integers(std::max<Index>(integers(2).as_indices()[1], 0));
        const Index kind = class_at(0);
        if (kind != petsc_vector && kind != petsc_matrix) return {};
        PetscObject object{.is_vector = kind == petsc_vector};
        const std::vector<Index> header = integers(object.is_vector ? 2 : 4).as_indices();
        object.size = declared_size(header[1], object.is_vector ? 1 : header[2]);
        const bool is_dense = object.is_vector || header[3] == -1;
        check_size(object.size, is_dense ? std::nullopt : std::optional(header[3]), limits_);
        if (!is_dense) {
            object.row_lengths = integers(object.size.rows);
            object.columns = integers(header[3]);
        }
        object.values = values(is_dense ? object.size.rows * object.size.columns : header[3]);
        return object;
    }

private:
    [[nodiscard]] Index class_at(Index offset) const {
        return offset + width_ > std::ssize(rest_)
                   ? 0
                   : Numbers{rest_.data() + offset, 1, 'i', width_, true}.as_indices()[0];
    }

    Numbers take(Numbers numbers) {
        const Index bytes = Index{numbers.width} * numbers.step;
        if (numbers.count > std::ssize(rest_) / bytes) throw BadLine("the PETSc file is cut short");
        rest_.remove_prefix(numbers.count * bytes);
        return numbers;
    }

    Numbers integers(Index count) { return take({rest_.data(), count, 'i', width_, true}); }

    Numbers values(Index count) {
        for (const auto& [width, parts] : {std::pair{8, 1}, {8, 2}, {4, 1}}) {
            if (count > std::ssize(rest_) / (Index{width} * parts)) continue;
            const Index end = count * width * parts;
            if (end == std::ssize(rest_) ||
                (class_at(end) >= petsc_vector && class_at(end) < petsc_vector + 20))
                return take({rest_.data(), count, 'f', width, true, parts});
        }
        throw BadLine("the PETSc file is cut short, or its values are not double, complex or single");
    }

    std::string_view rest_;
    const ReadLimits& limits_;
    int width_;
};

}  // namespace

Decoded read_petsc(ByteSource& bytes, const Request& request) {
    const std::string whole = bytes.take(std::numeric_limits<std::size_t>::max());
    PetscParser parser(whole, request.limits);
    std::vector<PetscObject> objects;
    std::vector<Member> members;
    Index vectors = 0;
    while (const std::optional<PetscObject> object = parser.next()) {
        // By PETSc's custom, a matrix is followed by its right-hand side and a guess.
        vectors += object->is_vector ? 1 : 0;
        const Index number = object->is_vector ? vectors : std::ssize(objects) + 1 - vectors;
        const std::string name = object->is_vector ? (number == 2 ? "x" : "b") : "A";
        members.push_back({number == 1 || name == "x" ? name : name + std::to_string(number),
                           !object->is_vector, object->size});
        objects.push_back(*object);
    }
    const PetscObject& object = objects[choose_member(members, request)];
    DecodedEntries entries{.real = object.values.as_values(),
                           .imaginary = object.values.imaginary_parts().as_values()};
    if (!object.row_lengths) return dense_matrix(object.size, std::move(entries), Order::row_major);

    std::vector<Index> pointers{0};
    for (const Index length : object.row_lengths->as_indices()) {
        if (length < 0 || length > object.columns.count - pointers.back()) break;
        pointers.push_back(pointers.back() + length);
    }
    if (std::ssize(pointers) <= object.size.rows || pointers.back() != object.columns.count)
        throw BadLine(
            fmt::format("the lengths of the rows do not add up to the {} entries", object.columns.count));
    entries.rows = expand_pointers(pointers, object.size.rows, object.columns.count);
    entries.columns = object.columns.as_indices();
    return sparse_matrix(object.size, std::move(entries), request.limits);
}

}  // namespace hornbeam::detail::io
