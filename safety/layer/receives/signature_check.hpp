// Compares a receive's signature with its message's, and reports any mismatch.
#pragma once

#include "safety/core/signature/type_match.hpp"
#include "safety/layer/receives/posted_receive.hpp"
#include "safety/layer/runtime/call_context.hpp"

namespace mpisafe {

inline constinit TypeMatchCache type_match_cache;

// Compares only as many bytes as the shorter signature has.
TypeMatch match_signatures(const Signature& sent, const Signature& expected);

// Nothing if a message of signature `sent` matches a receive of `expected` exactly.
std::optional<Check> find_failed_check(const Signature& sent, const Signature& expected);

// False if `sent` explains the message and check_signature() would write no new finding, so that it may be assumed.
bool needs_proof(const Receipt& receipt, const Signature& sent);

// Returns the class of the error that it has reported, or MPI_SUCCESS.
int check_signature(CallContext& call, const Receipt& receipt, const SentSignature& sent);

// For a receive whose call has returned. Writes any finding, and ends the job if errors are fatal.
void check_signature_late(const Receipt& receipt, const SentSignature& sent);

}  // namespace mpisafe
