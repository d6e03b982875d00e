#pragma once

#include <stdexcept>
#include <string>

namespace mpisafe::typed {

enum class Fault {
    type_mismatch,
    length_mismatch,
    too_large,  // above Limits::message_bytes
    damaged,    // the length fields of the message are inconsistent
    collective_mismatch,
    invalid_argument,
    closed,     // the communicator was closed before the call could complete
    transport,  // MPI or UCX failed
};

class Error : public std::runtime_error {
public:
    Error(Fault fault, const std::string& text) : std::runtime_error(text), fault_(fault) {}

    [[nodiscard]] Fault fault() const { return fault_; }

private:
    Fault fault_;
};

}  // namespace mpisafe::typed
