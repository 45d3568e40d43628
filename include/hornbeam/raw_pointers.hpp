#pragma once

// A pointer has no length, so no view takes one. These overloads say so in one short error.

#include "hornbeam/executor.hpp"

namespace hornbeam {
namespace detail {

template <class A, class Element = std::remove_cv_t<std::remove_pointer_t<std::remove_cvref_t<A>>>>
concept RawPointer =
    std::is_pointer_v<std::remove_cvref_t<A>> && (std::is_arithmetic_v<Element> || Value<Element>);

template <class... A>
concept AnyRawPointer = (RawPointer<A> || ...);

/// It converts to anything, so that no further error follows.
template <class... A>
struct RefusedPointers {
    static_assert(sizeof...(A) == 0, "a pointer has no length: pass std::span(pointer, count) in its place");

    template <class T>
    operator T() const;
};

}  // namespace detail

/// @cond
#define HORNBEAM_REFUSE_POINTERS(view, ...)  \
    template <class... A>                    \
        requires detail::AnyRawPointer<A...> \
    detail::RefusedPointers<A...> view(__VA_ARGS__, A&&...)

HORNBEAM_REFUSE_POINTERS(array_view, const Executor&);
HORNBEAM_REFUSE_POINTERS(dense_view, const Executor&);
HORNBEAM_REFUSE_POINTERS(csr_view, const Executor&, Size);
HORNBEAM_REFUSE_POINTERS(csc_view, const Executor&, Size);
HORNBEAM_REFUSE_POINTERS(coo_view, const Executor&, Size);
HORNBEAM_REFUSE_POINTERS(bsr_view, const Executor&, Size);
HORNBEAM_REFUSE_POINTERS(triangle_view, const Executor&, Size);
HORNBEAM_REFUSE_POINTERS(ldu_view, const Executor&);
#undef HORNBEAM_REFUSE_POINTERS
/// @endcond

}  // namespace hornbeam
