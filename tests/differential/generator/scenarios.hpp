// The building blocks of a generated program. All functions are collective over context.comm.
#pragma once

#include "tests/differential/generator/request_set.hpp"

namespace differential {

// A datatype keyval that lives from MPI_Init to MPI_Finalize.
inline int user_operation_keyval = MPI_KEYVAL_INVALID;

// These start operations, and leave their completion to the caller.
void add_messages(Context& context, RequestSet& requests);
void add_cancelled_receive(Context& context, RequestSet& requests);
void add_collectives(Context& context, RequestSet& requests);
void add_generalized_request(Context& context, RequestSet& requests);

void run_messages(Context& context);
void run_blocking_messages(Context& context);
void run_backlog(Context& context);
void run_sendrecv(Context& context);
void run_wildcard_race(Context& context);
void run_persistent(Context& context);
void run_collectives(Context& context);
void run_attribute_callbacks(Context& context);
void run_error_handlers(Context& context);
void run_files(Context& context);
void run_one_sided(Context& context);
void run_mixed_requests(Context& context);
void run_constructors(Context& context);
void run_idup(Context& context);
void run_sessions(Context& context);
void run_threads(Context& context);
void run_free_from_thread(Context& context);

// Adds a random mix of messages, collectives, cancelled receives and generalized requests.
void add_mixed_requests(Context& context, RequestSet& requests);

#if HAS_MPI_4_0
void add_persistent_collective(Context& context, RequestSet& requests);
#endif

}  // namespace differential
