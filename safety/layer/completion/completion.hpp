// The wait, test and status calls. Each function has the parameters of the MPI function of the same name.
#pragma once

#include <mpi.h>

#include "safety/core/platform/call_site.hpp"

namespace mpisafe::completion {

int test(const CallSite& site, MPI_Request* request, int* flag, MPI_Status* status);
int test_any(const CallSite& site, int count, MPI_Request* requests, int* index, int* flag, MPI_Status* status);
int test_some(const CallSite& site, int count, MPI_Request* requests, int* done, int* indices, MPI_Status* statuses);
int test_all(const CallSite& site, int count, MPI_Request* requests, int* flag, MPI_Status* statuses);

int wait(const CallSite& site, MPI_Request* request, MPI_Status* status);
int wait_any(const CallSite& site, int count, MPI_Request* requests, int* index, MPI_Status* status);
int wait_some(const CallSite& site, int count, MPI_Request* requests, int* done, int* indices, MPI_Status* statuses);
int wait_all(const CallSite& site, int count, MPI_Request* requests, MPI_Status* statuses);

int get_status(const CallSite& site, MPI_Request request, int* flag, MPI_Status* status);
int get_status_any(const CallSite& site, int count, MPI_Request* requests, int* index, int* flag, MPI_Status* status);
int get_status_some(const CallSite& site, int count, MPI_Request* requests, int* done, int* indices,
                    MPI_Status* statuses);
int get_status_all(const CallSite& site, int count, MPI_Request* requests, int* flag, MPI_Status* statuses);

}  // namespace mpisafe::completion
