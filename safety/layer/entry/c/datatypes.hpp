// Handlers of the calls that create, commit and free datatypes.
#pragma once

#include "safety/layer/object_free/object_free.hpp"
#include "safety/layer/objects/handle_registration.hpp"
#include "safety/layer/validation/type_constructor_arguments.hpp"

namespace mpisafe::handlers {
namespace {

int create_type(const CallSite& site, MPI_Datatype* newtype, auto find_usage_error, auto run) {
    if (const int error = validate_call(site, MPI_COMM_NULL, find_usage_error)) return error;
    return register_handle(&Handles::types, site, run(), newtype, MPI_DATATYPE_NULL);
}

int commit_type(const CallSite& site, MPI_Datatype* datatype) {
    const int error =
        validate_call(site, MPI_COMM_NULL, [&] { return TypeArguments(datatype).type_at(datatype).usage_error; });
    return error != MPI_SUCCESS ? error : PMPI_Type_commit(datatype);
}

int free_type(const CallSite& site, MPI_Datatype* datatype) {
    const int error = validate_call(site, MPI_COMM_NULL, [&] {
        return TypeArguments(datatype).type_at(datatype).derived_at(datatype).usage_error;
    });
    return error != MPI_SUCCESS ? error : free_datatype(datatype);
}

}  // namespace
}  // namespace mpisafe::handlers
