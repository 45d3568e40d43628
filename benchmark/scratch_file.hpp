#pragma once

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <system_error>

namespace hornbeam::bench {

/// A new, empty file in the system's folder for temporary files, which goes with this object.
class ScratchFile {
public:
    ScratchFile() : path_((std::filesystem::temp_directory_path() / "hornbeam-bench-XXXXXX").string()) {
        const int descriptor = mkstemp(path_.data());
        if (descriptor < 0) throw std::system_error(errno, std::generic_category(), "cannot create " + path_);
        close(descriptor);
    }
    ScratchFile(const ScratchFile&) = delete;
    ScratchFile& operator=(const ScratchFile&) = delete;
    ~ScratchFile() { unlink(path_.c_str()); }

    [[nodiscard]] const std::string& path() const { return path_; }

private:
    std::string path_;
};

}  // namespace hornbeam::bench
