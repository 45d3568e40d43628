#pragma once

#include <dlfcn.h>

#include <string>

#include "hornbeam/errors.hpp"

namespace hornbeam::detail {

/// A library that is loaded on first use, since linking it would slow the start of every program. It is never
/// closed, as its threads and handlers may outlive their work.
class SharedLibrary {
public:
    explicit SharedLibrary(std::string name)
        : name_(std::move(name)), handle_(dlopen(name_.c_str(), RTLD_LAZY)) {}

    explicit operator bool() const { return handle_ != nullptr; }

    /// Throws Error if there is no such function.
    template <class Function>
    Function* find(const char* function) const {
        void* address = dlsym(handle_, function);
        if (address == nullptr) throw Error(name_ + " lacks " + function);
        return reinterpret_cast<Function*>(address);
    }

private:
    std::string name_;
    void* handle_;
};

}  // namespace hornbeam::detail

/// A function of a SharedLibrary, with the type that its header declares.
#define HB_FIND(library, function) (library).find<decltype(function)>(#function)
