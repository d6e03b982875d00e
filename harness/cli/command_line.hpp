#pragma once

#include <string>
#include <vector>

namespace mpisafe {

// Parses argv without argv[0], runs the subcommand, and returns its exit status. Throws UserError.
int run_command_line(std::vector<std::string> arguments);

}  // namespace mpisafe
