#include <cstdlib>
#include <optional>

#include "safety/typed/transports/mpi_transport.hpp"
#include "tests/typed/fixture.hpp"

namespace typed_test {
namespace {

class SharedMemorySetting : public testing::Test {
protected:
    static constexpr const char* variable = "MPISAFE_SHARED_MEMORY";

    void SetUp() override {
        if (const char* text = std::getenv(variable)) saved_value_ = text;
    }
    void TearDown() override { saved_value_ ? setenv(variable, saved_value_->c_str(), 1) : unsetenv(variable); }

    static bool is_pipelining_enabled(const char* text) {
        setenv(variable, text, 1);
        const MpiTransport transport(MPI_COMM_WORLD);
        return transport.get_segment_bytes(0) > 0;
    }

private:
    std::optional<std::string> saved_value_;
};

TEST_F(SharedMemorySetting, AcceptsTheSameValuesAsTheLayer) {
    for (const char* off : {"0", "off", "False", "NO"}) EXPECT_FALSE(is_pipelining_enabled(off)) << off;
    for (const char* on : {"", "1", "on", "True", "YES"}) EXPECT_TRUE(is_pipelining_enabled(on)) << on;
    EXPECT_TRUE(contains(expect_error(Fault::invalid_argument, [] { is_pipelining_enabled("maybe"); }), variable));
}

}  // namespace
}  // namespace typed_test
