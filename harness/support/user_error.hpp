#pragma once

#include <stdexcept>

namespace mpisafe {

// An error that the user can correct. The command prints "mpisafe: <message>" and exits with `user_error_status`.
struct UserError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

// Status 1 means that the command ran and found a failure.
inline constexpr int user_error_status = 2;

}  // namespace mpisafe
