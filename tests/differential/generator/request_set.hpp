// Requests of any kind, completed together by a randomly chosen wait, test or status function.
#pragma once

#include <functional>

#include "tests/differential/generator/buffer.hpp"

namespace differential {

// Which fields of a request's status are defined.
enum class StatusFields { none, byte_count, all };

struct Request {
    std::string label;
    MPI_Request handle = MPI_REQUEST_NULL;
    StatusFields status_fields = StatusFields::none;
    bool is_persistent = false;
    bool supports_polling = true;  // with MPI_Testall and the MPI_Request_get_status calls

    // Describes the effect of the completed request. Its captures keep the request's buffers alive.
    std::function<std::string()> format_result;
};

class RequestSet {
public:
    RequestSet() = default;
    RequestSet(const RequestSet&) = delete;
    RequestSet& operator=(const RequestSet&) = delete;
    ~RequestSet();

    // The reference is valid until the next add().
    Request& add(std::string label, const SharedBuffer& buffer = nullptr, StatusFields fields = StatusFields::none);
    // Starts the persistent requests, in the order in which they were added.
    void start_persistent(Random& random);
    // Completes all requests, and traces them in the order in which they were added. Every matching operation must
    // start without this rank's help.
    void complete(Context& context);

private:
    std::vector<Request> requests_;
};

}  // namespace differential
