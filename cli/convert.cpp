#include "cli/commands.hpp"
#include "cli/files.hpp"

namespace hornbeam::cli {
namespace {

template <Value V>
void convert(const MatrixSource& source, const std::string& output) {
    const Executor host = make_executor("cpu");
    Progress progress;
    const auto write = [&](const auto& matrix) {
        progress.begin_writing(output);
        write_matrix_market(output, matrix);
    };
    const auto& file = source.file();
    if (file && file->header().format == MatrixMarketHeader::Format::array) {
        progress.begin("reading the matrix");
        write(file->read_dense<V>(host));
    } else {
        write(source.load<V>(host, progress));
    }
}

}  // namespace

ExitStatus run(const ConvertCommand& command) {
    check_writable(command.output);
    const MatrixSource source(command.matrix);
    (source.is_complex() ? convert<std::complex<double>> : convert<double>)(source, command.output);
    return ExitStatus::success;
}

}  // namespace hornbeam::cli
