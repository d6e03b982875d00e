// Writes and reads the files of a results directory.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "harness/support/json.hpp"

namespace mpisafe {

// The "format" that this release writes. It reads this one and all earlier ones.
inline constexpr int result_format = 1;

struct ResultFile {
    std::string name;
    std::string content;
};

// Creates `directory` and tests that it is writable, so that a long run does not fail at its end. Throws UserError.
void prepare_output_directory(const std::filesystem::path& directory);

// Moves the existing files among `names` to <directory>/earlier/<their date>/, and prints a note.
void archive_previous_results(const std::filesystem::path& directory, const std::vector<std::string>& names);

// Writes the files of one run, each atomically, after archiving the previous run's.
void write_results(const std::filesystem::path& directory, const std::vector<ResultFile>& files);

// Indented, with bytes that are not UTF-8 replaced: a crashed rank can print anything.
std::string format_json(const Json& document);

// Throws UserError unless the file is a JSON object with a known "format" and a "results" array.
Json read_results(const std::filesystem::path& file);

}  // namespace mpisafe
