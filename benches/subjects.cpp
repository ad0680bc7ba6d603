// NVIDIA's C++ macro on the same leaf, with the arguments and output of src/bin/subjects.rs.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <nvtx3/nvtx3.hpp>
#include <string>
#include <vector>

static inline uint64_t leaf(uint64_t n) {
    uint64_t copy = n;
    asm volatile("" : : "r"(&copy) : "memory");
    return (copy * 31) ^ 7;
}

[[gnu::noinline]] uint64_t plain(uint64_t n) { return leaf(n); }

[[gnu::noinline]] uint64_t marked(uint64_t n) {
    NVTX3_FUNC_RANGE();
    return leaf(n);
}

[[gnu::noinline]] uint64_t with_payload(uint64_t n) {
    static const nvtx3::registered_string name{"leaf"};
    nvtx3::scoped_range range{name, nvtx3::payload{n}};
    return leaf(n);
}

extern "C" [[gnu::noipa]] void measured_loop(uint64_t (*subject)(uint64_t), uint64_t calls) {
    for (uint64_t n = 0; n < calls; n++) subject(n);
}

int main(int, char **args) {
    std::string name = args[1];
    auto subject = name == "cpp" ? marked : name == "cpp_payload" ? with_payload : plain;
    uint64_t calls = std::stoull(args[2]);
    std::vector<double> times(std::stoi(args[3]));
    subject(0);
    for (double &time : times) {
        auto start = std::chrono::steady_clock::now();
        measured_loop(subject, calls);
        time = std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
    }

    // Allocations are not counted here.
    std::printf("%f NaN\n", *std::min_element(times.begin(), times.end()) / calls);
}
