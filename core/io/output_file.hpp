#pragma once

#include <string>
#include <string_view>

namespace hornbeam::detail::io {

/// A file that appears whole or not at all: it is written under another name, and renamed by commit(). A
/// pipe, a device or one of the process's open descriptors cannot be replaced, and is written directly.
class OutputFile {
public:
    /// Throws InvalidInput if `path` cannot be created.
    explicit OutputFile(std::string path);
    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;
    ~OutputFile();

    /// These two throw Error.
    void write(std::string_view bytes);
    void commit();

private:
    int open_destination();
    [[noreturn]] void fail() const;

    std::string path_;
    std::string target_;
    std::string temporary_;
    int descriptor_ = -1;
};

}  // namespace hornbeam::detail::io
