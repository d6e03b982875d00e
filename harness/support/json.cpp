#include "harness/support/json.hpp"

#include <nlohmann/json.hpp>

namespace mpisafe {

std::string to_valid_utf8(const std::string& bytes) {
    return Json::parse(Json(bytes).dump(-1, ' ', false, Json::error_handler_t::replace));
}

}  // namespace mpisafe
