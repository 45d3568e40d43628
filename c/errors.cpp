#include "c/errors.hpp"

#include <array>
#include <cstdio>
#include <new>

namespace hornbeam::c {
namespace {

// Of fixed size, so that running out of memory can be reported too.
thread_local std::array<char, 2048> last_error{};

}  // namespace

hornbeam_status fail(hornbeam_status status, const char* cause) noexcept {
    std::snprintf(last_error.data(), last_error.size(), "%s", cause);
    return status;
}

hornbeam_status success() noexcept {
    last_error[0] = '\0';
    return HORNBEAM_SUCCESS;
}

hornbeam_status status_of_exception() noexcept {
    try {
        throw;
    } catch (const InvalidInput& error) {
        return fail(HORNBEAM_INVALID_INPUT, error.what());
    } catch (const WrongMemory& error) {
        return fail(HORNBEAM_WRONG_MEMORY, error.what());
    } catch (const OutOfMemory& error) {
        return fail(HORNBEAM_OUT_OF_MEMORY, error.what());
    } catch (const std::bad_alloc&) {
        return fail(HORNBEAM_OUT_OF_MEMORY, "the host is out of memory");
    } catch (const SetupFailed& error) {
        return fail(HORNBEAM_SETUP_FAILED, error.what());
    } catch (const Unsupported& error) {
        return fail(HORNBEAM_UNSUPPORTED, error.what());
    } catch (const DeviceError& error) {
        return fail(HORNBEAM_DEVICE_ERROR, error.what());
    } catch (const CallbackFailed& error) {
        return fail(HORNBEAM_CALLBACK_FAILED, error.what());
    } catch (const std::exception& error) {
        return fail(HORNBEAM_OTHER_ERROR, error.what());
    } catch (...) {
        return fail(HORNBEAM_CALLBACK_FAILED, "a callback threw an exception");
    }
}

void require(const void* pointer, const char* name) {
    if (pointer == nullptr) throw InvalidInput(std::string(name) + " is null");
}

void check_callback(int result, const char* name) {
    if (result != 0)
        throw CallbackFailed(std::string("the callback ") + name + " returned " + std::to_string(result));
}

}  // namespace hornbeam::c

const char* hornbeam_status_name(hornbeam_status status) {
    constexpr std::array names{"success",         "not converged", "invalid input", "wrong memory",
                               "out of memory",   "set-up failed", "unsupported",   "device error",
                               "callback failed", "other error"};
    return static_cast<std::size_t>(status) < names.size() ? names.at(status) : "unknown status";
}

const char* hornbeam_last_error(void) { return hornbeam::c::last_error.data(); }

const char* hornbeam_version(void) { return HORNBEAM_VERSION; }
