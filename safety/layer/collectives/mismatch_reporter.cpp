#include "safety/layer/collectives/mismatch_reporter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iterator>

#include "safety/layer/mpi/error_classes.hpp"
#include "safety/layer/progress/blocking_wait.hpp"
#include "safety/layer/runtime/error_handlers.hpp"

namespace mpisafe {
namespace {

Check get_check(MismatchKind mismatch) {
    switch (mismatch) {
        case MismatchKind::invalid:
            return Check::invalid_argument;
        case MismatchKind::overlap:
            return Check::buffer_overlap;
        case MismatchKind::call:
            return Check::collective_call;
        case MismatchKind::root:
            return Check::collective_root;
        case MismatchKind::operation:
            return Check::collective_operation;
        case MismatchKind::in_place:
            return Check::collective_in_place;
        case MismatchKind::arguments:
            return Check::collective_arguments;
        case MismatchKind::counts:
            return Check::collective_counts;
        case MismatchKind::signature:
            return Check::collective_signature;
        default:
            return Check::type_portability;
    }
}

// Waits for `count` control messages, and stops early if none arrives for `timeout`.
std::vector<ControlMessage> wait_for_control_messages(std::uint64_t key, std::size_t count, Clock::duration timeout) {
    std::vector<ControlMessage> control_messages;
    const auto receive_more = [&] {
        peers->progress_control_messages();
        std::vector<ControlMessage> received = peers->take_control_messages(key);
        std::ranges::move(received, std::back_inserter(control_messages));
        return !received.empty();
    };
    while (control_messages.size() < count && wait_with_timeout(timeout, receive_more)) {
    }
    return control_messages;
}

// Flushes the channel: `peer` needs the message even if this rank makes no MPI call for a long time.
void wait_until_sent(Peer& peer, Clock::duration timeout) {
    const Lock lock;
    const std::uint64_t packet_count = peer.channel.get_written_count();
    wait_with_timeout(timeout, [&] { return peer.channel.has_sent(packet_count); });
}

// The first character of a report message, and the whole reply of the reporting rank.
constexpr char suppress_flag = 'w', enforce_flag = 'e';

// Returns true if the finding is an error that is neither downgraded nor suppressed.
bool write_finding(const CollectiveArguments& collective_arguments, const ArgumentDigest& total, Severity severity,
                   const std::vector<RankArgumentReport>& reports, bool suppressed_by_peer) {
    const MismatchKind mismatch = total.mismatch();
    const Communicator& communicator = collective_arguments.communicator();
    std::string message = format_mismatch(reports, mismatch, communicator.inter);
    if (const std::size_t missing_count = communicator.member_count() - reports.size(); missing_count != 0) {
        message += fmt::format("\n{} of the {} ranks have yet to complete the call, so their arguments are not shown",
                               missing_count, communicator.member_count());
    }
    message += "\ncommunicator " + communicator.name();
    if (!communicator.ordered_as_world) message += "; ranks are numbered as in MPI_COMM_WORLD";
    return reporter->report({get_check(mismatch), message, collective_arguments.site(), severity, suppressed_by_peer});
}

}  // namespace

[[gnu::noinline]] bool MismatchReporter::was_warned(const CallSite& site) const {
    return warned_sites_.contains(site.return_address);
}

[[gnu::noinline]] int MismatchReporter::gather_and_report(const CollectiveArguments& collective_arguments,
                                                          const DigestExchange& digest_exchange, MismatchKind mismatch,
                                                          bool all_present) {
    const std::uint32_t traits = digest_exchange.total().flow.traits;
    const bool is_warning = mismatch == MismatchKind::portability && (traits & DataChecksum::strict) == 0;
    if (is_warning && (traits & DataChecksum::site_not_warned) == 0) return MPI_SUCCESS;
    const Check check = get_check(mismatch);
    const int error_class = check == Check::invalid_argument
                                ? CollectiveArguments::get_invalid_argument_class(digest_exchange.total())
                                : get_check_error_class(check);
    Communicator& communicator = collective_arguments.communicator();
    const bool is_reporting_rank = communicator.own_member() == 0;
    const bool is_fatal = !is_warning && communicator.are_errors_fatal();
    const char suppression_flag =
        reporter->is_suppressed(check, collective_arguments.site()) ? suppress_flag : enforce_flag;
    bool is_first_occurrence = true;
    std::vector<RankArgumentReport> reports;
    {
        const Lock lock;
        if (is_warning) is_first_occurrence = warned_sites_.insert(collective_arguments.site().return_address).second;
        reports.push_back(collective_arguments.format_arguments(mismatch));
        if (!is_reporting_rank)
            communicator.member(0).send_control_message(digest_exchange.key(),
                                                        suppression_flag + reports.front().encode());
    }

    // A rank may need several seconds to read the debug information for its source line.
    const Clock::duration timeout = all_present ? 20 * peer_timeout : peer_timeout;
    // The digests prove the mismatch, but only a rank's report says whether a suppression covers its call site. If a
    // report is missing and a suppression might apply, the finding is a warning.
    const auto get_severity = [&](bool has_all_reports) {
        return is_warning || (!has_all_reports && reporter->may_downgrade(check)) ? Severity::warning : Severity::error;
    };
    const auto get_member = [&](int member) -> Peer& {
        const Lock lock;
        return communicator.member(member);
    };
    bool is_error = false;
    if (is_reporting_rank) {
        bool suppressed = false;
        for (const ControlMessage& control_message :
             wait_for_control_messages(digest_exchange.key(), communicator.member_count() - 1, timeout)) {
            suppressed = suppressed || control_message.text.front() == suppress_flag;
            reports.push_back(RankArgumentReport::decode(control_message.text.substr(1)));
        }
        const Severity severity = get_severity(std::ssize(reports) == communicator.member_count());
        is_error = is_first_occurrence &&
                   write_finding(collective_arguments, digest_exchange.total(), severity, reports, suppressed);
        const int reply_count = is_warning || (is_error && is_fatal) ? 0 : communicator.member_count() - 1;
        for (int member = 1; member <= reply_count; ++member) {
            const Lock lock;
            communicator.member(member).send_control_message(digest_exchange.key(),
                                                             std::string(1, is_error ? enforce_flag : suppress_flag));
        }
        for (int member = 1; member <= reply_count; ++member) wait_until_sent(get_member(member), peer_timeout);
    } else if (is_warning) {
        wait_until_sent(get_member(0), peer_timeout);
    } else if (const std::vector<ControlMessage> reply =
                   wait_for_control_messages(digest_exchange.key(), 1, 3 * timeout);
               !reply.empty()) {
        is_error = reply.front().text.front() == enforce_flag;
    } else {
        is_error = get_severity(false) == Severity::error;
        // No reply came, so write the finding here: the job must not abort without any.
        if (is_error && is_fatal)
            write_finding(collective_arguments, digest_exchange.total(), Severity::error, reports, false);
    }
    if (is_error && is_fatal) error_handlers::abort_job(error_class);
    return is_error ? error_class : is_warning ? MPI_SUCCESS : downgraded_or_suppressed;
}

bool may_downgrade_unsafe_start() {
    return std::ranges::any_of(
        std::array{Check::invalid_argument, Check::buffer_overlap, Check::collective_call, Check::collective_root,
                   Check::collective_counts, Check::collective_signature},
        [](Check check) { return reporter->may_downgrade(check); });
}

}  // namespace mpisafe
