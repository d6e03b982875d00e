// A JUnit XML file, as CI servers read it.
#pragma once

#include <pugixml.hpp>
#include <string>

namespace mpisafe {

class JUnit {
public:
    enum class Status { failure, error, skipped };

    explicit JUnit(const std::string& name);

    pugi::xml_node add_test(const std::string& suite_name, const std::string& name);
    static void set_status(pugi::xml_node test, Status kind, const std::string& message,
                           const std::string& detail = "");
    static void add_output(pugi::xml_node test, const std::string& text);
    std::string to_string() const;

private:
    pugi::xml_document document_;
};

}  // namespace mpisafe
