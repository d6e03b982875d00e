#include "harness/results/result_files.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <array>
#include <ctime>
#include <nlohmann/json.hpp>

#include "harness/support/files.hpp"
#include "harness/support/user_error.hpp"

namespace mpisafe {
namespace fs = std::filesystem;
namespace {

fs::path create_archive_directory(const fs::path& directory, const fs::path& timestamp_file) {
    struct stat status {};
    stat(timestamp_file.c_str(), &status);
    std::tm parts{};
    std::array<char, 32> date{};
    std::strftime(date.data(), date.size(), "%F_%H%M%S", localtime_r(&status.st_mtime, &parts));
    fs::path archive = directory / "earlier" / date.data();
    for (int copy = 2; !fs::create_directories(archive); ++copy) {
        archive.replace_filename(fmt::format("{}_{}", date.data(), copy));
    }
    return archive;
}

}  // namespace

void prepare_output_directory(const fs::path& directory) {
    std::error_code error;
    fs::create_directories(directory, error);
    if (error)
        throw UserError(fmt::format("cannot create the directory '{}': {}", directory.string(), error.message()));
    const TemporaryDirectory write_probe(directory);
}

void archive_previous_results(const fs::path& directory, const std::vector<std::string>& names) {
    fs::path archive;
    for (const std::string& name : names) {
        if (!fs::exists(directory / name)) continue;
        if (archive.empty()) archive = create_archive_directory(directory, directory / name);
        fs::rename(directory / name, archive / name);
    }
    if (!archive.empty()) fmt::print(stderr, "mpisafe: moved the earlier results to {}\n", archive.string());
}

void write_results(const fs::path& directory, const std::vector<ResultFile>& files) {
    prepare_output_directory(directory);
    // Stage the files first, so that a full disk leaves the previous results in place.
    const TemporaryDirectory staging(directory);
    std::vector<std::string> names;
    for (const ResultFile& file : files) {
        write_atomically(staging.path() / file.name, file.content);
        names.push_back(file.name);
    }
    archive_previous_results(directory, names);
    for (const std::string& name : names) fs::rename(staging.path() / name, directory / name);
}

std::string format_json(const Json& document) {
    return document.dump(1, ' ', false, Json::error_handler_t::replace) + '\n';
}

Json read_results(const fs::path& file) {
    const auto make_error = [&](std::string_view message) {
        return UserError(fmt::format("'{}' {}", file.string(), message));
    };
    Json document;
    try {
        document = Json::parse(read_file(file));
    } catch (const Json::parse_error& error) {
        throw make_error(fmt::format("is malformed: invalid JSON at byte {}", error.byte));
    } catch (const Json::out_of_range&) {
        throw make_error("is malformed: it holds a number that is too large");
    }
    if (!document.contains("format") || !document["format"].is_number_integer() || document["format"] < 1) {
        throw make_error("is not an mpisafe result file: it has no \"format\" number");
    }
    if (document["format"] > result_format) {
        throw make_error(fmt::format("has format {}, which needs a newer mpisafe; this one reads up to format {}",
                                     document["format"].dump(), result_format));
    }
    if (!document["results"].is_array()) throw make_error("is malformed: it has no \"results\" list");
    return document;
}

}  // namespace mpisafe
