#include "safety/layer/receives/signature_check.hpp"

#include <fmt/format.h>

#include <set>

#include "safety/layer/mpi/error_classes.hpp"
#include "safety/layer/transport/peers.hpp"

namespace mpisafe {
namespace {

// The call sites and checks whose findings have been written and have not failed their calls.
std::set<std::pair<const void*, Check>>& get_tolerated_findings() {
    static auto* const findings = new std::set<std::pair<const void*, Check>>;
    return *findings;
}

bool is_exact_match(const Receipt& receipt, const Signature& sent) {
    return receipt.is_length_consistent(sent) && !find_failed_check(sent, receipt.expected);
}

std::string format_envelope(const Receipt& receipt) {
    const Communicator& communicator = *receipt.communicator;
    std::string text = fmt::format("communicator {}, tag {}", communicator.name(), receipt.envelope.tag);
    if (communicator.rank != process->rank || receipt.envelope.source != receipt.get_sender().rank) {
        text += fmt::format("; there the sender is rank {} and the receiver rank {}", receipt.envelope.source,
                            communicator.rank);
    }
    return text;
}

std::string format_discrepancy(const Receipt& receipt, const Signature& sent, Check check) {
    const bool is_truncation = check == Check::truncation;
    const TypeMatch match = match_signatures(sent, receipt.expected);
    std::string detail = is_truncation ? "" : format_first_difference(match, sent, *receipt.expected.unit) + "; ";
    if (receipt.truncates(sent))
        detail += fmt::format("the message has {} bytes and the buffer {}; ", sent.bytes(), receipt.expected.bytes());
    return fmt::format("rank {} {} {}, but rank {} sent {}\n{}{}", process->rank,
                       is_truncation ? "has room for" : "received", receipt.expected.text(), receipt.get_sender().rank,
                       sent.text(), detail, format_envelope(receipt));
}

[[gnu::noinline]] int report_discrepancy(CallContext& call, const Receipt& receipt, const SentSignature& sent) {
    Peer& peer = receipt.get_sender();
    const bool is_length_consistent = receipt.is_length_consistent(sent.signature);
    // The update that explains the length is in flight, and the receive is checked again when it arrives.
    if (!is_length_consistent && !sent.is_proven) {
        ++process->checked;
        return MPI_SUCCESS;
    }
    if (!is_length_consistent || peer.received.abandoned()) {
        peer.disable_signature_checks();
        ++process->unchecked;
        return MPI_SUCCESS;
    }

    ++process->checked;
    const Check check = find_failed_check(sent.signature, receipt.expected).value();
    if (!reporter->report_unless_repeated(check, receipt.site,
                                          [&] { return format_discrepancy(receipt, sent.signature, check); })) {
        get_tolerated_findings().emplace(receipt.site.return_address, check);
        return MPI_SUCCESS;  // a truncation is then for the library to raise
    }
    const int error_class = get_check_error_class(check);
    call.fail(receipt.communicator->get_error_target(), error_class);
    return error_class;
}

}  // namespace

TypeMatch match_signatures(const Signature& sent, const Signature& expected) {
    return type_match_cache(*sent.unit, *expected.unit, std::min(sent.bytes(), expected.bytes()));
}

std::optional<Check> find_failed_check(const Signature& sent, const Signature& expected) {
    const TypeMatch match = match_signatures(sent, expected);
    if (match == TypeMatch::mismatch) return Check::type_mismatch;
    if (sent.bytes() > expected.bytes()) return Check::truncation;
    return match == TypeMatch::exact ? std::nullopt : std::optional(Check::type_portability);
}

bool needs_proof(const Receipt& receipt, const Signature& sent) {
    // A matched probe has no datatype until its receive.
    if (!receipt.expected.unit || !receipt.has_length_of(sent)) return true;
    const std::optional<Check> check = find_failed_check(sent, receipt.expected);
    return check && (!get_tolerated_findings().contains({receipt.site.return_address, *check}) ||
                     !(reporter->is_warning(*check) || reporter->is_downgraded_or_suppressed(*check, receipt.site)));
}

int check_signature(CallContext& call, const Receipt& receipt, const SentSignature& sent) {
    if (!is_exact_match(receipt, sent.signature)) [[unlikely]]
        return report_discrepancy(call, receipt, sent);
    ++process->checked;
    return MPI_SUCCESS;
}

void check_signature_late(const Receipt& receipt, const SentSignature& sent) {
    CallContext call(receipt.site);
    const int error = check_signature(call, receipt, sent);
    if (error != MPI_SUCCESS && receipt.communicator->are_errors_fatal()) call.finish(error);
}

}  // namespace mpisafe
