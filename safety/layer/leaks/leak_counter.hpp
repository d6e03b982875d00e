// Counts leaked objects by the call site that created them, and reports one finding per site.
#pragma once

#include <fmt/format.h>

#include <map>
#include <string>

#include "safety/layer/runtime/process.hpp"

namespace mpisafe::leaks {

// A session's objects outlive MPI_Finalize, and after a process failure the other ranks cannot always clean up.
inline bool is_leak_check_enabled() { return !program_uses_sessions && !process->fault_tolerant; }

class LeakCounter {
public:
    void add(const CallSite& site, std::uint64_t count = 1, const std::string& remark = "") {
        sites_.try_emplace(site.return_address, Entry{site, 0, remark}).first->second.count += count;
    }

    void report(const char* verb, const char* noun, const char* missing_action) const {
        for (const auto& [address, entry] : sites_) {
            reporter->report({Check::leak,
                              fmt::format("rank {} {} {} {}{} that {} never {}{}", process->rank, verb, entry.count,
                                          noun, entry.count == 1 ? "" : "s", entry.count == 1 ? "was" : "were",
                                          missing_action, entry.remark),
                              entry.site});
        }
    }

private:
    struct Entry {
        CallSite site;
        std::uint64_t count;
        std::string remark;
    };
    std::map<const void*, Entry> sites_;
};

}  // namespace mpisafe::leaks
