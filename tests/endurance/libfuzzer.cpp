// libFuzzer's entry to the target that MPISAFE_FUZZ_TARGET names. Without that, writes a folder of examples for each.
#include <cstdint>
#include <filesystem>
#include <fstream>

#include "tests/endurance/fuzz_target.hpp"

namespace {

mpisafe::fuzz::Target chosen;

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
    const char* const wanted = std::getenv("MPISAFE_FUZZ_TARGET");
    for (const auto& [name, target] : mpisafe::fuzz::targets()) {
        const std::filesystem::path folder = "corpus/" + name;
        std::filesystem::create_directories(folder);
        int number = 0;
        for (const std::string& example : target.examples())
            std::ofstream(folder / std::to_string(++number)) << example;
    }
    if (wanted == nullptr) std::exit(EXIT_SUCCESS);
    chosen = mpisafe::fuzz::targets().at(wanted);
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    chosen.read(std::string(data, data + size));
    return 0;
}
