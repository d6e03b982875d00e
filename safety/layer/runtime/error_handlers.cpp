// Implements the proxy error handler and the reporting of fatal library errors.
#include "safety/layer/runtime/error_handlers.hpp"

#include <dlfcn.h>
#include <execinfo.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdarg>
#include <cstdlib>
#include <unordered_map>

#include "safety/layer/mpi/quirks.hpp"
#include "safety/layer/mpi/status.hpp"
#include "safety/layer/runtime/call_context.hpp"

namespace mpisafe::error_handlers {
namespace {

struct Handlers {
    MPI_Errhandler fatal_proxy_handler = MPI_ERRHANDLER_NULL;
    std::mutex mutex;  // not the Lock: the library calls handlers with its own lock held
    std::unordered_map<MPI_Errhandler, MPI_Comm_errhandler_function*> functions;
};

Global<Handlers> handlers;
bool started = false;
// Until MPI_COMM_SELF has its own handler, MPICH passes its errors, and errors without a communicator, to the handler
// of MPI_COMM_WORLD. The proxy handler would disable that, so each handler set on MPI_COMM_WORLD is also set on
// MPI_COMM_SELF.
constinit std::atomic<bool> self_follows_world = false;

MPI_Comm_errhandler_function* get_function(MPI_Errhandler handler) {
    const std::lock_guard lock(handlers->mutex);
    const auto found = handlers->functions.find(handler);
    return found == handlers->functions.end() ? nullptr : found->second;
}

thread_local bool is_called_explicitly = false;

// Finds the program's call into the library: the first frame outside the library, its bindings and the layer.
CallSite find_failed_call(const char* name) {
    std::array<void*, 32> frames{};
    const int depth = backtrace(frames.data(), frames.size());
    const auto get_object = [](const void* address) {
        Dl_info object{};
        dladdr(address, &object);
        return object;
    };
    const std::array internal_objects{get_object(&started).dli_fbase,
                                      get_object(reinterpret_cast<void*>(PMPI_Init)).dli_fbase};
    CallSite site{"an MPI call"};
    for (int index = 0; index + 1 < depth; ++index) {
        const Dl_info object = get_object(frames[index]);
        const bool in_bindings = BindingCode::holds(frames[index]);
        if (!in_bindings && std::ranges::find(internal_objects, object.dli_fbase) == internal_objects.end()) continue;
        site.return_address = frames[index + 1];
        const std::string_view symbol = in_bindings || object.dli_sname == nullptr ? "" : object.dli_sname;
        if (symbol.starts_with("MPI_") || symbol.starts_with("PMPI_")) site.function = &symbol[symbol.find('M')];
    }
    if (name != nullptr) site.function = name;
    return site;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the type is MPI's
void intercept(MPI_Comm* communicator, int* code, ...) {
    const bool is_explicit = is_called_explicitly;
    if (defer_error(*communicator, *code)) return;
    const char* name = nullptr;
    if (is_open_mpi) {
        va_list arguments;
        va_start(arguments, code);
        name = va_arg(arguments, const char*);
        va_end(arguments);
    }
    if (MPI_Comm_errhandler_function* function = get_function(get_handler(*communicator))) {
        MPI_Comm world = MPI_COMM_WORLD;
        function(*communicator == MPI_COMM_SELF && self_follows_world ? &world : communicator, code, name, nullptr);
        return;
    }
    if (!is_explicit) report_fatal_error(find_failed_call(name), *code);
    PMPI_Comm_set_errhandler(*communicator, MPI_ERRORS_ARE_FATAL);
    PMPI_Comm_call_errhandler(*communicator, *code);
}

}  // namespace

MPI_Errhandler get_handler(MPI_Comm communicator) {
    MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
    PMPI_Comm_get_errhandler(communicator, &handler);
    MPI_Errhandler reference = handler;
    PMPI_Errhandler_free(&reference);
    return handler;
}

bool defer_error(MPI_Comm communicator, int code) {
    return !std::exchange(is_called_explicitly, false) && CallContext::defer_error(communicator, code);
}

void start() {
    handlers.start();
    PMPI_Comm_create_errhandler(intercept, &handlers->fatal_proxy_handler);
    started = true;
    for (MPI_Comm communicator : {MPI_COMM_WORLD, MPI_COMM_SELF}) set(communicator, get_handler(communicator));
    self_follows_world = is_newer_mpich;
}

int create(MPI_Comm_errhandler_function* function, MPI_Errhandler* handler) {
    if (!started || function == nullptr) return PMPI_Comm_create_errhandler(function, handler);
    const int code = PMPI_Comm_create_errhandler(intercept, handler);
    const std::lock_guard lock(handlers->mutex);
    if (code == MPI_SUCCESS) handlers->functions[*handler] = function;
    return code;
}

MPI_Errhandler get_proxy(MPI_Errhandler handler) {
    return started && handler == MPI_ERRORS_ARE_FATAL ? handlers->fatal_proxy_handler : handler;
}

int set(MPI_Comm communicator, MPI_Errhandler handler) {
    const int code = PMPI_Comm_set_errhandler(communicator, get_proxy(handler));
    if (code != MPI_SUCCESS) return code;
    if (communicator == MPI_COMM_SELF) self_follows_world = false;
    if (communicator == MPI_COMM_WORLD && self_follows_world)
        PMPI_Comm_set_errhandler(MPI_COMM_SELF, get_proxy(handler));
    return code;
}

int get(MPI_Comm communicator, MPI_Errhandler* handler) {
    const int code = PMPI_Comm_get_errhandler(communicator, handler);
    if (code != MPI_SUCCESS || !started) return code;
    if (*handler != handlers->fatal_proxy_handler && !(communicator == MPI_COMM_SELF && self_follows_world))
        return code;
    PMPI_Errhandler_free(handler);
    // The program may free the result, so it needs a counted reference and not the predefined constant.
    return PMPI_Comm_get_errhandler(process->self, handler);
}

int call(MPI_Comm communicator, int code) {
    is_called_explicitly = true;
    const int result = PMPI_Comm_call_errhandler(communicator, code);
    is_called_explicitly = false;
    return result;
}

void report_fatal_error(const CallSite& site, int code) {
    constexpr std::array<int, 14> argument_error_classes{
        MPI_ERR_BUFFER, MPI_ERR_COUNT, MPI_ERR_TYPE, MPI_ERR_TAG,      MPI_ERR_COMM, MPI_ERR_RANK, MPI_ERR_REQUEST,
        MPI_ERR_ROOT,   MPI_ERR_GROUP, MPI_ERR_OP,   MPI_ERR_TOPOLOGY, MPI_ERR_DIMS, MPI_ERR_ARG,  MPI_ERR_KEYVAL};
    if (std::ranges::count(argument_error_classes, get_error_class(code)) == 0)
        return Reporter::note("the MPI library reports an error in " + site.text());
    std::array<char, MPI_MAX_ERROR_STRING> error_string{};
    int length = 0;
    PMPI_Error_string(code, error_string.data(), &length);
    reporter->report({Check::invalid_argument,
                      fmt::format("the MPI library refuses a call of rank {}\n{}", process->rank, error_string.data()),
                      site, Severity::hard_error});
    write_summary();
    Reporter::flush_before_abort();
}

bool is_handler_fatal(MPI_Comm communicator) {
    MPI_Errhandler handler = get_handler(communicator);
#ifdef MPI_ERRORS_ABORT
    if (handler == MPI_ERRORS_ABORT) return true;
#endif
    return handler == handlers->fatal_proxy_handler || handler == MPI_ERRORS_ARE_FATAL;
}

void abort_job(int code) {
    write_summary();
    Reporter::flush_before_abort();
    PMPI_Abort(MPI_COMM_WORLD, code);
    std::_Exit(code);  // some libraries return from an abort
}

}  // namespace mpisafe::error_handlers
