// The three payloads of Tronge, Pritchard and Brown, "Improving MPI Safety for Modern Languages" (2023).
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

#include "safety/typed/base/record.hpp"

namespace mpisafe::bench {

inline constexpr int floats_per_record = 16;

struct Record {
    std::int32_t number;
    double weight;
    float values[floats_per_record];
    bool operator==(const Record&) const = default;
};
MPISAFE_RECORD(Record, number, weight, values);
static_assert(sizeof(Record) == 80);

struct Compound {
    std::int32_t number;
    double weight;
    std::vector<float> values = std::vector<float>(floats_per_record);
    bool operator==(const Compound&) const = default;
};
MPISAFE_RECORD(Compound, number, weight, values);

// Sets the elements to ascending values from `first`, without reallocating them.
template <class T>
void fill_ascending(std::vector<T>& elements, int first) {
    for (T& element : elements) {
        if constexpr (std::is_arithmetic_v<T>) {
            element = first++;
        } else {
            element.number = first++;
            element.weight = first / 2.0;
            std::iota(std::begin(element.values), std::end(element.values), static_cast<float>(first));
        }
    }
}

class ValidatedBuffers {
public:
    virtual ~ValidatedBuffers() = default;
    virtual void poison() = 0;
    [[nodiscard]] virtual bool is_payload_valid() const = 0;
};

// Both ranks send the same values. Each receive in a window has a buffer of its own.
template <class T>
struct Buffers final : ValidatedBuffers {
    Buffers(int count, int receives) : sent(count), received(receives, sent) { fill_ascending(sent, 1); }

    void poison() override {
        for (std::vector<T>& buffer : received) fill_ascending(buffer, -1);
    }

    [[nodiscard]] bool is_payload_valid() const override {
        return std::ranges::all_of(received, [&](const std::vector<T>& buffer) { return buffer == sent; });
    }

    std::vector<T> sent;
    std::vector<std::vector<T>> received;
};

}  // namespace mpisafe::bench
