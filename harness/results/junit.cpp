#include "harness/results/junit.hpp"

#include <sstream>

#include "harness/support/json.hpp"

namespace mpisafe {
namespace {

// XML 1.0 cannot hold invalid UTF-8, most control characters, U+FFFE or U+FFFF, and a crashed rank can print anything.
std::string to_xml_text(const std::string& bytes) {
    constexpr std::string_view replacement_character = "\uFFFD";
    std::string text = to_valid_utf8(bytes);
    for (std::size_t index = 0; index < text.size(); ++index) {
        const auto byte = static_cast<unsigned char>(text[index]);
        if (byte < ' ' && byte != '\n' && byte != '\t' && byte != '\r') {
            text.replace(index, 1, replacement_character);
        } else if (text.compare(index, 3, "\xEF\xBF\xBE") == 0 || text.compare(index, 3, "\xEF\xBF\xBF") == 0) {
            text.replace(index, 3, replacement_character);
        }
    }
    return text;
}

void increment_counter(pugi::xml_node suite, const char* name) {
    for (const pugi::xml_node node : {suite, suite.parent()}) {
        if (pugi::xml_attribute counter = node.attribute(name)) counter = counter.as_int() + 1;
    }
}

pugi::xml_node append_suite_element(pugi::xml_node parent, const char* element, const std::string& name) {
    pugi::xml_node node = parent.append_child(element);
    node.append_attribute("name") = name.c_str();
    for (const char* attribute : {"tests", "failures", "errors"}) node.append_attribute(attribute) = 0;
    return node;
}

}  // namespace

JUnit::JUnit(const std::string& name) {
    pugi::xml_node declaration = document_.append_child(pugi::node_declaration);
    declaration.append_attribute("version") = "1.0";
    declaration.append_attribute("encoding") = "UTF-8";
    append_suite_element(document_, "testsuites", name);
}

pugi::xml_node JUnit::add_test(const std::string& suite_name, const std::string& name) {
    const pugi::xml_node root = document_.document_element();
    const std::string class_name = to_xml_text(suite_name);
    pugi::xml_node suite = root.find_child_by_attribute("name", class_name.c_str());
    if (!suite) {
        suite = append_suite_element(root, "testsuite", class_name);
        suite.append_attribute("skipped") = 0;  // Jenkins's schema does not allow it on <testsuites>
    }
    increment_counter(suite, "tests");
    pugi::xml_node test = suite.append_child("testcase");
    test.append_attribute("name") = to_xml_text(name).c_str();
    test.append_attribute("classname") = class_name.c_str();
    return test;
}

void JUnit::set_status(pugi::xml_node test, Status kind, const std::string& message, const std::string& detail) {
    const std::string element = kind == Status::failure ? "failure" : kind == Status::error ? "error" : "skipped";
    increment_counter(test.parent(), (kind == Status::skipped ? element : element + 's').c_str());
    pugi::xml_node node = test.append_child(element.c_str());
    node.append_attribute("message") = to_xml_text(message).c_str();
    if (!detail.empty()) node.text() = to_xml_text(detail).c_str();
}

void JUnit::add_output(pugi::xml_node test, const std::string& text) {
    test.append_child("system-out").text() = to_xml_text(text).c_str();
}

std::string JUnit::to_string() const {
    std::ostringstream text;
    document_.save(text, " ");
    return text.str();
}

}  // namespace mpisafe
