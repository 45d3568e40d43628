// A program that loads a plug-in, which uses the library's threads, and unloads it while they still spin.

#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>

#include "test/programs/workers.hpp"

int main(int /*argc*/, char** argv) {
    for (int round = 0; round < 20; ++round) {
        void* plugin = dlopen(argv[1], RTLD_NOW);
        if (plugin == nullptr) {
            std::fprintf(stderr, "%s\n", dlerror());
            return EXIT_FAILURE;
        }
        const double length = reinterpret_cast<double (*)()>(dlsym(plugin, "length_of_twos"))();
        if (length != 400 || hornbeam::test::workers().size() < 2 || dlclose(plugin) != 0)
            return EXIT_FAILURE;
    }
    // Threads that have been joined may still be listed for a moment.
    return hornbeam::test::workers().size() <= 4 ? EXIT_SUCCESS : EXIT_FAILURE;
}
