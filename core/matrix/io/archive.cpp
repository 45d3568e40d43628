#include "core/matrix/io/archive.hpp"

#include "core/base/shared_library.hpp"

#ifdef HORNBEAM_LIBARCHIVE
#include <archive.h>
#include <archive_entry.h>
#endif

namespace hornbeam::detail::io {

#ifdef HORNBEAM_LIBARCHIVE

struct Archive::State {
    explicit State(ByteSource from) : bytes(std::move(from)) {}

    /// No exception may pass through libarchive.
    static la_ssize_t supply(archive* /*handle*/, void* context, const void** block) {
        State& self = *static_cast<State*>(context);
        *block = self.buffer.data();
        try {
            return static_cast<la_ssize_t>(self.bytes.read(self.buffer.data(), self.buffer.size()));
        } catch (...) {
            self.failure = std::current_exception();
            return ARCHIVE_FATAL;
        }
    }

    void check(bool is_fine) const {
        if (failure) std::rethrow_exception(failure);
        if (is_fine) return;
        const char* cause = HB_FIND(library, archive_error_string)(handle.get());
        throw BadLine(std::string("the archive is damaged or cut short: ") +
                      (cause != nullptr ? cause : "it ends too soon"));
    }

    SharedLibrary library{HORNBEAM_LIBARCHIVE};
    ByteSource bytes;
    std::string buffer = std::string(1 << 18, '\0');
    std::exception_ptr failure;
    std::shared_ptr<archive> handle;
};

Archive::Archive(ByteSource bytes) : state_(std::make_shared<State>(std::move(bytes))) {
    const SharedLibrary& library = state_->library;
    if (!library)
        throw Unsupported("reading .npz and .tar.gz needs " HORNBEAM_LIBARCHIVE ", which is not installed");
    state_->handle.reset(HB_FIND(library, archive_read_new)(), HB_FIND(library, archive_read_free));
    archive* handle = state_->handle.get();
    if (handle == nullptr) throw std::bad_alloc();
    HB_FIND(library, archive_read_support_format_tar)(handle);
    HB_FIND(library, archive_read_support_format_zip_streamable)(handle);
    state_->check(HB_FIND(library, archive_read_open)(handle, state_.get(), nullptr, State::supply,
                                                      nullptr) == ARCHIVE_OK);
}

std::optional<std::string> Archive::next() {
    const SharedLibrary& library = state_->library;
    for (archive_entry* entry = nullptr;;) {
        const int status = HB_FIND(library, archive_read_next_header)(state_->handle.get(), &entry);
        state_->check(status >= ARCHIVE_WARN);
        if (status == ARCHIVE_EOF) return {};
        const char* path = HB_FIND(library, archive_entry_pathname)(entry);
        if (path != nullptr && HB_FIND(library, archive_entry_filetype)(entry) == AE_IFREG) return path;
    }
}

std::size_t Archive::read(char* bytes, std::size_t most) {
    const la_ssize_t got = HB_FIND(state_->library, archive_read_data)(state_->handle.get(), bytes, most);
    state_->check(got >= 0);
    return static_cast<std::size_t>(got);
}

#else

Archive::Archive(ByteSource /*bytes*/) {
    throw Unsupported("this build cannot read .npz or .tar.gz, since it had no libarchive");
}
std::optional<std::string> Archive::next() { return {}; }
std::size_t Archive::read(char* /*bytes*/, std::size_t /*most*/) { return 0; }

#endif

}  // namespace hornbeam::detail::io
