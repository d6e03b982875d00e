// The trampolines that the macros of <mpisafe/check.h> call. A trampoline checks the buffers and then tail-calls the
// MPI function, which must find the program's return address. So this file is always compiled with optimization.
#include <cstdarg>
#include <tuple>
#include <utility>

#include "safety/layer/buffer_types/buffer_arguments.hpp"
#include "safety/layer/runtime/lock.hpp"

namespace mpisafe {
namespace {

[[gnu::tls_model("initial-exec")]] constinit thread_local CallAnnotation annotation;

// The kind of object whose error handler a call uses.
enum class Scope : std::uint8_t { local, datatype, communicator, collective, window, file };

// Handles of all kinds are one type in some libraries, so they are found by their index from the end.
template <int FromEnd, class... Arguments>
auto get_argument(Arguments... arguments) {
    return std::get<sizeof...(Arguments) - 1 - FromEnd>(std::tuple(arguments...));
}

void record_source_line(const void* return_address) {
    static constinit std::array<const void*, 256> recorded{};
    const void*& slot = recorded[fibonacci_hash(return_address) >> 24];
    if (slot != return_address) [[unlikely]]
        CallSite::record_location(slot = return_address, annotation.text);
}

template <auto Rule>
constexpr bool is_message = std::is_same_v<const decltype(Rule), decltype(buffer_rules::message)>;

// The last valid message of a call site. Another is valid too if its count is no larger and its object no smaller.
struct ValidationCacheEntry {
    const void* site = nullptr;
    std::uint64_t generation = 0;
    std::size_t object_size = 0;
    MPI_Count count = 0;
    MPI_Datatype type{};
    unsigned elements = 0;

    static ValidationCacheEntry& get_entry(const void* site) {
        static constinit std::array<ValidationCacheEntry, 128> entries{};
        return entries[fibonacci_hash(site) >> 25];
    }

    // Never with threads, since entries are read without the Lock.
    static void store(const void* site, const void* /*buffer*/, MPI_Count count, MPI_Datatype type, auto...) {
        if (!process->threaded)
            get_entry(site) = {site, handle_generation, annotation.object_sizes[0], count, type, annotation.elements};
    }

    bool covers(const void* other_site, const void* /*buffer*/, MPI_Count other_count, MPI_Datatype other_type,
                auto...) const {
        return other_site == site && other_count <= count && other_type == type && annotation.elements == elements &&
               annotation.object_sizes[0] >= object_size &&
               generation == handle_generation.load(std::memory_order_relaxed);
    }
};

// `HandleIndex` is the index of the communicator, window or file, counted from the end.
template <auto Rule, Scope scope, int HandleIndex, class... Arguments>
[[gnu::noinline, gnu::flatten]] int check_buffers(const char* name, const void* return_address,
                                                  Arguments... arguments) {
    const CallSite site{name, return_address};
    constexpr bool creates_request =
        scope != Scope::datatype && std::is_same_v<decltype(get_argument<0>(arguments...)), MPI_Request*>;
    ErrorDestination destination;
    if constexpr (scope == Scope::window) destination.window = get_argument<HandleIndex>(arguments...);
    if constexpr (scope == Scope::file) destination.file = get_argument<HandleIndex>(arguments...);
    {
        const Lock lock;
        record_source_line(site.return_address);
        BufferTypeChecker checker(annotation, site);
        if constexpr (scope == Scope::communicator || scope == Scope::collective) {
            Communicator* communicator =
                communicators->find(destination.communicator = get_argument<HandleIndex>(arguments...));
            if (communicator == nullptr) return MPI_SUCCESS;
            if constexpr (scope == Scope::collective) Rule(checker, *communicator, arguments...);
        }
        if constexpr (scope != Scope::collective) Rule(checker, arguments...);
        if constexpr (is_message<Rule>) {
            if (checker.has_passed()) ValidationCacheEntry::store(return_address, arguments...);
        }
        if (!checker.has_failed()) [[likely]]
            return MPI_SUCCESS;
    }
    if constexpr (creates_request) {
        if (MPI_Request* request = get_argument<0>(arguments...)) *request = MPI_REQUEST_NULL;
    }
    destination.peers_wait = scope == Scope::collective && !(creates_request && HandleIndex == 1);
    return destination.raise(site);
}

template <auto Function>
constinit const char* function_name = nullptr;

template <auto Function, auto Rule, Scope scope, int HandleIndex, class... Arguments>
[[gnu::noinline]] int check_and_forward(Arguments... arguments) {
    const int code =
        check_buffers<Rule, scope, HandleIndex>(function_name<Function>, __builtin_return_address(0), arguments...);
    return code != MPI_SUCCESS ? code : Function(arguments...);
}

template <auto Function, auto Rule, Scope scope, int HandleIndex, class... Arguments>
int trampoline(Arguments... arguments) {
    if (std::exchange(annotation.function, nullptr) != reinterpret_cast<mpisafe_function>(Function)) [[unlikely]]
        return Function(arguments...);
    if constexpr (is_message<Rule>) {
        const void* site = __builtin_return_address(0);
        if (ValidationCacheEntry::get_entry(site).covers(site, arguments...)) [[likely]]
            return Function(arguments...);
    }
    return check_and_forward<Function, Rule, scope, HandleIndex>(arguments...);
}

// From each MPI function, which may be the program's own wrapper, to its trampoline.
class TrampolineTable {
public:
    TrampolineTable();

    mpisafe_function find_trampoline(mpisafe_function function) { return get_slot(function).trampoline; }

private:
    struct Route {
        mpisafe_function function = nullptr;
        mpisafe_function trampoline = nullptr;
    };

    Route& get_slot(mpisafe_function function) {
        std::size_t index = fibonacci_hash(function) >> 22;
        while (routes_[index].function != function && routes_[index].function != nullptr) {
            index = (index + 1) % routes_.size();
        }
        return routes_[index];
    }

    template <auto Function, auto Rule, Scope scope, int HandleIndex, class... Arguments>
    void add(int (*function)(Arguments...), const char* name) {
        function_name<Function> = name;
        const auto key = reinterpret_cast<mpisafe_function>(function);
        get_slot(key) = {
            key, reinterpret_cast<mpisafe_function>(&trampoline<Function, Rule, scope, HandleIndex, Arguments...>)};
    }

    std::array<Route, 1024> routes_{};
};

TrampolineTable::TrampolineTable() {
    using namespace buffer_rules;
#include "mpisafe/generated/trampolines.inc"
}

Global<TrampolineTable> trampoline_table;

mpisafe_function route_call(mpisafe_function function, const char* text, unsigned elements, std::size_t first_size,
                            std::size_t second_size, std::size_t third_size) {
    // If an annotation is pending, this call is among the arguments of another, or the other was never made. Neither
    // is checked, since one could be checked against the annotation of the other.
    if (!active || std::exchange(annotation.function, nullptr) != nullptr) [[unlikely]]
        return function;
    const mpisafe_function trampoline = trampoline_table->find_trampoline(function);
    if (trampoline == nullptr) return function;
    annotation = {function, text, elements, {first_size, second_size, third_size}};
    return trampoline;
}

}  // namespace
}  // namespace mpisafe

extern "C" [[gnu::visibility("default")]] int MPI_Pcontrol(const int level, ...) {
    if (level != MPISAFE_PCONTROL_LEVEL) return PMPI_Pcontrol(level);
    [[maybe_unused]] static const bool started = (mpisafe::trampoline_table.start(), true);
    va_list arguments;
    va_start(arguments, level);
    *va_arg(arguments, mpisafe_router*) = mpisafe::route_call;
    va_end(arguments);
    return MPI_SUCCESS;
}
