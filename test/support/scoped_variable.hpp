#pragma once

#include <cstdlib>
#include <string>

namespace hornbeam::test {

/// Sets an environment variable for a scope. One that was unset is left empty.
class ScopedVariable {
public:
    ScopedVariable(const char* name, const char* value) : name_(name) {
        if (const char* original = std::getenv(name)) original_ = original;
        setenv(name, value, 1);
    }
    ScopedVariable(const ScopedVariable&) = delete;
    ScopedVariable& operator=(const ScopedVariable&) = delete;
    ~ScopedVariable() { setenv(name_, original_.c_str(), 1); }

private:
    const char* name_;
    std::string original_;
};

}  // namespace hornbeam::test
