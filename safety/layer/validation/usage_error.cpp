// Reports a usage error and invokes the error handler.
#include "safety/layer/validation/usage_error.hpp"

#include <fmt/format.h>

#include "safety/layer/runtime/call_context.hpp"
#include "safety/layer/runtime/error_handlers.hpp"
#include "safety/layer/runtime/raise_error.hpp"
#include "safety/layer/validation/argument_checks.hpp"

namespace mpisafe {

namespace {

// Every library rejects these errors with the same class, and the layer could not track such a call.
bool is_unrecoverable(const UsageError& usage_error) {
    return usage_error.error_class == MPI_ERR_RANK || usage_error.error_class == MPI_ERR_COUNT ||
           usage_error.error_class == MPI_ERR_ARG;
}

bool report_usage_error(const CallSite& site, const Communicator* communicator, const UsageError& usage_error,
                        bool is_hard) {
    const std::string where = communicator != nullptr ? "\ncommunicator " + communicator->name() : "";
    return reporter->report({usage_error.check,
                             fmt::format("rank {} {}{}", process->rank, usage_error.description, where), site,
                             is_hard ? std::optional(Severity::hard_error) : std::nullopt});
}

}  // namespace

[[gnu::noinline, gnu::cold]] int report_and_raise(CallContext& call, const Communicator& communicator,
                                                  const UsageError& usage_error) {
    if (!report_usage_error(call.site(), &communicator, usage_error, is_unrecoverable(usage_error))) return MPI_SUCCESS;
    call.fail(communicator.get_error_target(), usage_error.error_class);
    return usage_error.error_class;
}

[[gnu::noinline, gnu::cold]] int report_and_raise(const CallSite& site, MPI_Comm handle,
                                                  const UsageError& usage_error) {
    {
        const Lock lock;
        const Communicator* communicator = communicators->find(handle);
        if (!report_usage_error(site, communicator, usage_error, is_unrecoverable(usage_error))) return MPI_SUCCESS;
        // MPI-4 moved errors without a communicator from the world to MPI_COMM_SELF, and libraries differ.
        if (communicator == nullptr && check_untracked_communicator(handle))
            handle = error_handlers::is_handler_fatal(MPI_COMM_WORLD) ? MPI_COMM_SELF : MPI_COMM_WORLD;
    }
    return error_handlers::raise_in_communicator(handle, usage_error.error_class);
}

}  // namespace mpisafe
