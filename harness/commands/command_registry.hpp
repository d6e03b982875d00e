// The subcommands and their options. Parsing, --help and shell completion all read this one definition.
#pragma once

#include <CLI/CLI.hpp>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace mpisafe {

class CommandRegistry {
public:
    using Arguments = std::vector<std::string>;

    struct Entry {
        std::function<int()> action;
        std::function<void(Arguments&)> before_parsing{};  // may remove arguments that CLI11 must not parse
    };

    CLI::App& add(const std::string& name, const std::string& description, const std::string& examples,
                  std::function<int()> action) {
        entries[name] = {std::move(action)};
        return *app.add_subcommand(name, description)->footer("Examples:\n  " + examples);
    }

    // Storage for a command's parsed options, which lives as long as the registry.
    template <class Options>
    Options& create_options() {
        return *static_cast<Options*>(options_.emplace_back(std::make_shared<Options>()).get());
    }

    CLI::App app{"A benchmark and conformance suite for MPI safety, and a layer that checks your own programs.",
                 "mpisafe"};
    std::map<std::string, Entry> entries;

private:
    std::vector<std::shared_ptr<void>> options_;
};

// Each is defined in the file of its name.
void register_list(CommandRegistry& registry);
void register_add(CommandRegistry& registry);
void register_remove(CommandRegistry& registry);
void register_all(CommandRegistry& registry);
void register_conform(CommandRegistry& registry);
void register_bench(CommandRegistry& registry);
void register_paper(CommandRegistry& registry);
void register_report(CommandRegistry& registry);
void register_compare(CommandRegistry& registry);
void register_run(CommandRegistry& registry);
void register_exec(CommandRegistry& registry);
void register_summary(CommandRegistry& registry);
void register_completion(CommandRegistry& registry);

}  // namespace mpisafe
