#include <algorithm>
#include <array>
#include <string_view>

#include "python/core/core.hpp"

namespace hornbeam::python {
namespace {

struct Element {
    const char* name;
    nb::dlpack::dtype_code code;
    int bits;
};

/// In the order of hornbeam_type.
constexpr std::array<Element, 8> elements{{{"int32", nb::dlpack::dtype_code::Int, 32},
                                           {"uint32", nb::dlpack::dtype_code::UInt, 32},
                                           {"int64", nb::dlpack::dtype_code::Int, 64},
                                           {"uint64", nb::dlpack::dtype_code::UInt, 64},
                                           {"float32", nb::dlpack::dtype_code::Float, 32},
                                           {"float64", nb::dlpack::dtype_code::Float, 64},
                                           {"complex64", nb::dlpack::dtype_code::Complex, 64},
                                           {"complex128", nb::dlpack::dtype_code::Complex, 128}}};

template <class Matches>
std::optional<hornbeam_type> find_type(Matches matches) {
    const auto found = std::ranges::find_if(elements, matches);
    if (found == elements.end()) return {};
    return static_cast<hornbeam_type>(HORNBEAM_INT32 + (found - elements.begin()));
}

/// Returns nothing if the library does not have the element type. The array is read-only unless `writable` is
/// asked for and the source allows it. Only its first two dimensions are described.
std::optional<Array> borrow(const Executor& executor, nb::handle source, bool on_host, bool writable) {
    nb::ndarray<nb::ro> array;
    nb::ndarray<> open;
    writable = writable && nb::try_cast(source, open, false);
    if (writable) {
        array = nb::ndarray<nb::ro>(open);
    } else if (!nb::try_cast(source, array, false)) {
        return {};
    }
    const auto type = find_type([&](const Element& element) {
        return static_cast<std::uint8_t>(element.code) == array.dtype().code &&
               element.bits == array.dtype().bits;
    });
    if (!type) return {};
    hornbeam_array described = hornbeam_array_of(
        on_host ? hornbeam_executor_master(executor) : executor, array.data(), *type, writable ? 0 : 1,
        array.ndim() == 0 ? 1 : static_cast<std::int64_t>(array.shape(0)));
    // Along an axis of length 1, a stride may be anything.
    if (described.rows > 1) described.row_stride = array.stride(0);
    if (array.ndim() > 1 && array.shape(1) != 1) {
        described.columns = static_cast<std::int64_t>(array.shape(1));
        described.column_stride = array.stride(1);
    }
    return Array{described, executor, array};
}

bool runs_backwards(const Array& array) {
    return std::min(array.described.row_stride, array.described.column_stride) < 0;
}

/// The most common array in one call: on the host, forwards in one or two dimensions, and if they are given,
/// with these rows and this type. For any other it returns nothing.
std::optional<Array> borrow_if_plain(const Executor& executor, nb::handle source, bool writable,
                                     std::int64_t rows, const char* type) {
    std::optional<Array> array = borrow(executor, source, true, writable);
    if (!array) return {};
    const hornbeam_array& found = array->described;
    const bool is_plain = (array->owner.ndim() == 1 || array->owner.ndim() == 2) && !runs_backwards(*array) &&
                          !(writable && found.read_only != 0) &&
                          (rows < 0 || (found.rows == rows && found.type == type_named(type)));
    return is_plain ? std::move(array) : std::nullopt;
}

}  // namespace

hornbeam_type type_named(const char* name) {
    return find_type([&](const Element& element) { return std::string_view(element.name) == name; }).value();
}

void bind_arrays(nb::module_& module) {
    nb::class_<Array>(module, "Array")
        .def_prop_ro("dtype",
                     [](const Array& self) { return elements.at(self.described.type - HORNBEAM_INT32).name; })
        .def_prop_ro("address",
                     [](const Array& self) { return reinterpret_cast<std::uintptr_t>(self.described.data); })
        .def_prop_ro(
            "shape",
            [](const Array& self) { return nb::make_tuple(self.described.rows, self.described.columns); })
        .def_prop_ro("rows", [](const Array& self) { return self.described.rows; })
        .def_prop_ro("columns", [](const Array& self) { return self.described.columns; })
        .def_prop_ro("source_shape",
                     [](const Array& self) {
                         nb::list lengths;
                         for (std::size_t axis = 0; axis < self.owner.ndim(); ++axis)
                             lengths.append(self.owner.shape(axis));
                         return nb::tuple(lengths);
                     })
        .def_prop_ro("read_only", [](const Array& self) { return self.described.read_only != 0; })
        .def_prop_ro("dimensions", [](const Array& self) { return self.owner.ndim(); })
        .def_prop_ro("runs_backwards", runs_backwards)
        .def("copy_to",
             [](const Array& self, const Array& target) {
                 run([&] { return hornbeam_copy(self.described, target.described); });
             })
        .def("fingerprint", [](const Array& self) {
            std::uint64_t fingerprint = 0;
            run([&] { return hornbeam_fingerprint(self.described, &fingerprint); });
            return fingerprint;
        });
    module.def("borrow", borrow);
    module.def("borrow_if_plain", borrow_if_plain);
    module.def("rigid_body_modes", [](const Array& coordinates, const Array& modes) {
        run([&] { return hornbeam_rigid_body_modes(coordinates.described, modes.described); });
    });
}

}  // namespace hornbeam::python
