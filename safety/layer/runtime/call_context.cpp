// Records and raises the deferred error of a call.
#include "safety/layer/runtime/call_context.hpp"

#include "safety/layer/mpi/call_stack.hpp"
#include "safety/layer/runtime/error_handlers.hpp"

namespace mpisafe {

void CallContext::fail(const ErrorTarget& target, int error_class) {
    if (!has_finding()) error_ = {target.communicator, error_class, true, target.is_fatal};
}

bool CallContext::defer_error(MPI_Comm communicator, int code) {
    // An error in a nested call from a callback does not belong to the outer call.
    if (current_ == nullptr || count_library_calls(current_) > 1) return false;
    current_->deferred_code_ = code;
    if (!current_->has_finding()) current_->error_ = {communicator, code, false, false};
    return true;
}

[[gnu::noinline]] int CallContext::raise(int code) {
    if (!error_) return code;
    current_ = nullptr;
    if (error_->is_fatal) error_handlers::abort_job(error_->code);
    if (error_->communicator == MPI_COMM_NULL) return code;
    if (!error_->found_by_layer && error_handlers::is_handler_fatal(error_->communicator))
        error_handlers::report_fatal_error(site_, error_->code);
    error_handlers::call(error_->communicator, error_->code);
    return library_returned_success_ && !has_finding() ? MPI_SUCCESS : code;
}

}  // namespace mpisafe
