// This program defines the two functions by which an MPI describes itself.

#include <gtest/gtest.h>

#include "mpi/cuda_support.hpp"
#include "test/support/scoped_variable.hpp"

namespace {

const char* library = "";
int answer = 0;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" int MPIX_Query_cuda_support() { return answer; }

extern "C" int MPI_Get_library_version(char* version, int* length) {
    *length = std::snprintf(version, MPI_MAX_LIBRARY_VERSION_STRING, "%s", library);
    return MPI_SUCCESS;
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

namespace hornbeam::test {
namespace {

bool gets_device_pointers(const char* version, int claims_support, const char* setting = "") {
    library = version;
    answer = claims_support;
    const ScopedVariable variable("HORNBEAM_CUDA_AWARE_MPI", setting);
    return detail::is_cuda_aware();
}

TEST(MockMpi, OnlyAnAnswerAboutThisRunIsBelieved) {
    EXPECT_FALSE(gets_device_pointers("Open MPI v4.1.6, package: Open MPI", 1));
    EXPECT_FALSE(gets_device_pointers("MVAPICH2 Version      :\t2.3.7", 1));
    EXPECT_TRUE(gets_device_pointers("Open MPI v5.0.7, package: Open MPI", 1));
    EXPECT_FALSE(gets_device_pointers("Open MPI v5.0.7, package: Open MPI", 0));
    EXPECT_TRUE(gets_device_pointers("MPICH Version:\t4.0.2\n", 1));
    EXPECT_FALSE(gets_device_pointers("MPICH Version:      4.2.3\n", 0));
}

TEST(MockMpi, TheUserHasTheLastWord) {
    EXPECT_TRUE(gets_device_pointers("Open MPI v4.1.6, package: Open MPI", 0, "1"));
    EXPECT_FALSE(gets_device_pointers("Open MPI v5.0.7, package: Open MPI", 1, "0"));
}

}  // namespace
}  // namespace hornbeam::test
