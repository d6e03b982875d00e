// The state from which a scenario derives its calls.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

#include "tests/differential/generator/libraries.hpp"
#include "tests/differential/generator/trace.hpp"

namespace differential {

// SplitMix64. Unlike the distributions of <random>, it gives the same values with every C++ library.
class Random {
public:
    explicit Random(std::uint64_t seed) : state_(seed) {}

    std::uint64_t next() {
        std::uint64_t value = state_ += 0x9e3779b97f4a7c15;
        value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
        value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
        return value ^ (value >> 31);
    }
    int draw_below(int limit) { return static_cast<int>(next() % limit); }
    int draw_between(int min, int max) { return min + draw_below(max - min + 1); }
    bool draw_one_in(int denominator) { return draw_below(denominator) == 0; }

    template <class T>
    T choose(std::initializer_list<T> values) {
        return values.begin()[next() % values.size()];
    }
    template <class T>
    void shuffle(std::vector<T>& values) {
        for (std::size_t count = values.size(); count > 1; --count)
            std::swap(values[count - 1], values[next() % count]);
    }

private:
    std::uint64_t state_;
};

struct Context {
    Context(MPI_Comm communicator, std::uint64_t seed, std::string file_prefix);

    // Collective. The child has random streams of its own, so it may run on another thread.
    Context create_child(MPI_Comm communicator);
    MPI_Comm duplicate_communicator() const;
    int get_left_rank() const { return (rank + size - 1) % size; }
    int get_right_rank() const { return (rank + 1) % size; }
    // Varies the order in which ranks arrive. Sleeps for seconds when pause_countdown reaches 0.
    void inject_delay();

    MPI_Comm comm;
    int rank = 0;
    int size = 0;
    Random shared_random;  // every rank must draw the same sequence
    Random local_random;
    std::string file_prefix;
    int pause_countdown = -1;
};

bool has_thread_multiple();

// Detaches and attaches the buffer of MPI_Bsend, after which buffered sends refer to no communicator.
void flush_buffered_sends();

}  // namespace differential
