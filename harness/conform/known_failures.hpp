// Expected failures, which do not fail a run. The project's own are in conformance/known-failures.toml.
#pragma once

#include "harness/conform/classify.hpp"

namespace mpisafe {

class KnownFailures {
public:
    // Adds the entries of `file`. Throws UserError with the line of an invalid entry.
    void read(const std::filesystem::path& file);

    // Empty if the row is not listed.
    std::string find_reason(const Row& row) const;

private:
    struct Entry {
        std::vector<std::string> libraries;
        std::vector<std::string> modes;
        std::vector<std::string> cases;
        std::vector<std::string> outcomes;
        std::string reason;
    };
    std::vector<Entry> entries_;
};

}  // namespace mpisafe
