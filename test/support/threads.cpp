#include "test/support/threads.hpp"

#include <exception>
#include <latch>
#include <thread>
#include <vector>

namespace hornbeam::test {

void in_threads(int count, const std::function<void(int)>& work) {
    std::vector<std::exception_ptr> errors(count);
    std::latch start(count);
    std::vector<std::thread> threads;
    threads.reserve(count);
    for (int number = 0; number < count; ++number) {
        threads.emplace_back([&, number] {
            start.arrive_and_wait();
            try {
                work(number);
            } catch (...) {
                errors[number] = std::current_exception();
            }
        });
    }
    for (std::thread& thread : threads) thread.join();
    for (const std::exception_ptr& error : errors) {
        if (error) std::rethrow_exception(error);
    }
}

}  // namespace hornbeam::test
