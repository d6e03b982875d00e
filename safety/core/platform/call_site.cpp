// Resolves return addresses to source locations with libbacktrace, and skips the frames of Fortran bindings.
#include "safety/core/platform/call_site.hpp"

#include MPISAFE_BACKTRACE_HEADER
#include <cxxabi.h>
#include <dlfcn.h>
#include <execinfo.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <mutex>
#include <span>
#include <unordered_map>

#include "safety/core/platform/python_source_location.hpp"

namespace mpisafe {
namespace {

void ignore_error(void* /*data*/, const char* /*message*/, int /*number*/) {}

std::string get_file_name(const char* path) { return std::filesystem::path(path).filename(); }

bool is_fortran(const char* path) {
    const std::string extension = std::filesystem::path(path).extension();
    return extension.starts_with(".f") || extension.starts_with(".F");
}

std::string demangle(const char* symbol, bool in_fortran = false) {
    if (symbol == nullptr) return "";
    const std::string_view name = symbol;
    // gfortran's name mangling for the main program, module procedures and external procedures.
    if (name == "MAIN__") return "the main program";
    if (const std::size_t separator = name.find("_MOD_");
        name.starts_with("__") && separator != name.npos && separator > 2)
        return fmt::format("{}::{}()", name.substr(2, separator - 2), name.substr(separator + 5));
    if (in_fortran && name.ends_with('_')) return fmt::format("{}()", name.substr(0, name.size() - 1));
    // A C name such as "f" would also demangle, as a type.
    const std::unique_ptr<char, decltype(&std::free)> demangled(
        name.starts_with("_Z") ? abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr) : nullptr, std::free);
    return demangled ? demangled.get() : std::string(symbol) + "()";
}

int record_line(void* data, std::uintptr_t /*address*/, const char* file, int line, const char* function) {
    if (file != nullptr) *static_cast<SourceLocation*>(data) = {file, line, demangle(function, is_fortran(file))};
    return 1;  // the innermost inlined frame made the call
}

void record_symbol(void* data, std::uintptr_t /*address*/, const char* symbol, std::uintptr_t, std::uintptr_t) {
    static_cast<SourceLocation*>(data)->function = demangle(symbol);
}

struct RecordedLocations {
    std::mutex mutex;
    std::unordered_map<const void*, std::string> by_return_address;
};

RecordedLocations& get_recorded_locations() {
    static auto* const locations = new RecordedLocations;  // programs call MPI from static destructors
    return *locations;
}

std::string find_recorded_location(const void* return_address) {
    const std::lock_guard lock(get_recorded_locations().mutex);
    const auto found = get_recorded_locations().by_return_address.find(return_address);
    return found == get_recorded_locations().by_return_address.end() ? "" : found->second;
}

[[gnu::noinline]] const void* unwind_past_bindings(const void* return_address) {
    std::array<void*, 16> buffer{};
    const std::span frames(buffer.data(), backtrace(buffer.data(), buffer.size()));
    const auto caller = std::find_if_not(std::ranges::find(frames, return_address), frames.end(), BindingCode::holds);
    return caller != frames.end() ? *caller : return_address;
}

}  // namespace

void BindingCode::add(AddressRange range) {
    if (count_ == ranges_.size()) return;
    ranges_[count_] = range;
    ++count_;
}

bool BindingCode::holds(const void* address) {
    for (std::size_t index = 0, count = count_; index < count; ++index) {
        if (ranges_[index].holds(address)) return true;
    }
    return false;
}

const void* BindingCode::find_caller(const void* return_address) {
    if (!holds(return_address)) return return_address;
    return entered_from != nullptr ? entered_from : unwind_past_bindings(return_address);
}

void CallSite::record_location(const void* return_address, const char* file_and_line) {
    const std::lock_guard lock(get_recorded_locations().mutex);
    get_recorded_locations().by_return_address[return_address] = file_and_line;
}

SourceLocation CallSite::get_source_location() const {
    if (const auto line = get_python_source_location(return_address)) return *line;
    static backtrace_state* const state = backtrace_create_state(nullptr, 1, ignore_error, nullptr);
    const std::uintptr_t call = reinterpret_cast<std::uintptr_t>(return_address) - 1;
    SourceLocation frame;
    if (state != nullptr) {
        backtrace_pcinfo(state, call, record_line, ignore_error, &frame);
        if (frame.function.empty()) backtrace_syminfo(state, call, record_symbol, ignore_error, &frame);
    }
    if (!frame.file.empty()) return frame;
    Dl_info object{};
    if (const std::string file_and_line = find_recorded_location(return_address); !file_and_line.empty()) {
        const std::size_t colon = file_and_line.rfind(':');
        frame.file = file_and_line.substr(0, colon);
        frame.line = std::atoi(file_and_line.substr(colon + 1).c_str());
    } else if (dladdr(return_address, &object) == 0) {
        frame.placeholder = fmt::format("{:#x}", call);
    } else {
        frame.placeholder = fmt::format("{}+{:#x}", get_file_name(object.dli_fname),
                                        call - reinterpret_cast<std::uintptr_t>(object.dli_fbase));
        frame.remark = "compile with -g for the line";
    }
    return frame;
}

}  // namespace mpisafe
