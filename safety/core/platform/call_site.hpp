// Identifies an MPI call in the program by its function name and return address.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string>

#include "safety/core/platform/source_location.hpp"

namespace mpisafe {

struct AddressRange {
    std::uintptr_t start = 0;
    std::uintptr_t end = 0;

    bool holds(const void* address) const { return reinterpret_cast<std::uintptr_t>(address) - start < end - start; }
};

// The address ranges of the MPI library's Fortran bindings, which call the C API on the program's behalf.
class BindingCode {
public:
    // Calls of add() must be serialized.
    static void add(AddressRange range);
    static bool holds(const void* address);

    // Returns `return_address` or, if it lies in the bindings, the address in the program to which they return.
    static const void* skip_binding_frames(const void* return_address) {
        return count_.load(std::memory_order_relaxed) == 0 ? return_address : find_caller(return_address);
    }

    // The return address of this thread's current call into the bindings, if recorded.
    [[gnu::tls_model("initial-exec")]] static inline constinit thread_local const void* entered_from = nullptr;

private:
    [[gnu::pure]] static const void* find_caller(const void* return_address);

    static inline constinit std::atomic<std::size_t> count_ = 0;
    static inline constinit std::array<AddressRange, 16> ranges_{};
};

// Cheap to copy and store: the source line is resolved only for a finding.
struct CallSite {
    CallSite() = default;
    CallSite(const char* name) : function(name) {}
    CallSite(const char* name, const void* caller_address)
        : function(name), return_address(BindingCode::skip_binding_frames(caller_address)) {}

    const char* function = "";
    const void* return_address = nullptr;

    // Without debug information, the result holds the nearest symbol and an offset for addr2line.
    SourceLocation get_source_location() const;
    std::string location() const { return get_source_location().to_string(); }
    std::string text() const { return std::string(function) + " at " + location(); }

    // Records the "file:line" that <mpisafe/check.h> passes for a call, as a fallback for missing debug information.
    static void record_location(const void* return_address, const char* file_and_line);
};

}  // namespace mpisafe
