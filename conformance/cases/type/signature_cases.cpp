// Type signature matching: basic types, every constructor, structs, and legal pairs that resemble a mismatch.
#include <complex>
#include <cstdint>

#include "conformance/cases/type/exchange.hpp"

#define BASIC(count, c_type, handle) \
    Message { make_basic<c_type>(handle), count, "x " #handle }

namespace mpisafe::conformance {
namespace {

// Adds `exchange` as an erroneous case. In the control case, the sender sends `valid` instead.
void add_mismatch(Catalog& catalog, Case entry, Exchange exchange, const Message& valid) {
    Case control_case{.id = entry.id + "/legal", .section = entry.section, .missing = entry.missing};
    const Case erroneous = exchange.make_case(std::move(entry), "");
    exchange.sent = valid;
    catalog.add_erroneous(erroneous, exchange.make_case(std::move(control_case), ""));
}

void add_in_both_sizes(Catalog& catalog, Case entry, Exchange exchange, const Message& valid) {
    exchange.order = Order::receive_first;
    add_mismatch(catalog, entry, exchange, valid);
    exchange.size = rendezvous;
    exchange.order = Order::send_first;
    entry.quick = false;
    add_mismatch(catalog, entry, exchange, valid);
}

Message make_struct_message(int count, const std::vector<TypeFactory>& members, const std::string& description) {
    return {make_struct(members), count, "x {" + description + "}"};
}

// Each receive buffer has enough bytes, so that the type is the only error.
void add_basic_types(Catalog& catalog) {
    const auto add = [&](const std::string& name, const Message& sent, const Message& expected) {
        add_in_both_sizes(catalog, {.id = "type/basic/" + name, .section = "3.3.1", .quick = true},
                          {.sent = sent, .expected = expected}, expected);
    };
    add("int-as-float", BASIC(4, int, MPI_INT), BASIC(4, float, MPI_FLOAT));
    add("int-as-double", BASIC(4, int, MPI_INT), BASIC(4, double, MPI_DOUBLE));
    add("int-as-unsigned", BASIC(4, int, MPI_INT), BASIC(4, unsigned, MPI_UNSIGNED));
    add("int-as-int64", BASIC(4, int, MPI_INT), BASIC(2, int64_t, MPI_INT64_T));
    add("int-as-char", BASIC(4, int, MPI_INT), BASIC(16, char, MPI_CHAR));
    add("short-as-int", BASIC(8, short, MPI_SHORT), BASIC(4, int, MPI_INT));
    add("float-as-double", BASIC(4, float, MPI_FLOAT), BASIC(4, double, MPI_DOUBLE));
    add("double-as-floats", BASIC(2, double, MPI_DOUBLE), BASIC(4, float, MPI_FLOAT));
    add("double-as-int64", BASIC(2, double, MPI_DOUBLE), BASIC(2, int64_t, MPI_INT64_T));
    add("double-as-long-double", BASIC(2, double, MPI_DOUBLE), BASIC(2, long double, MPI_LONG_DOUBLE));
    add("uint64-as-int64", BASIC(2, uint64_t, MPI_UINT64_T), BASIC(2, int64_t, MPI_INT64_T));
    add("int8-as-uint8", BASIC(16, int8_t, MPI_INT8_T), BASIC(16, uint8_t, MPI_UINT8_T));
    add("complex-as-double", BASIC(2, std::complex<float>, MPI_C_FLOAT_COMPLEX), BASIC(2, double, MPI_DOUBLE));
    add("float-int-as-2int", {make_int_pair<float>(MPI_FLOAT_INT), 2, "x MPI_FLOAT_INT"},
        {make_int_pair<int>(MPI_2INT), 2, "x MPI_2INT"});
}

void add_portability_cases(Catalog& catalog) {
    const auto add = [&](const std::string& name, const Message& sent, const Message& expected, bool quick = false) {
        add_mismatch(
            catalog,
            {.id = "type/portability/" + name, .section = "3.3.1", .quick = quick, .is_portability_only = true},
            {.sent = sent, .expected = expected, .compare_bytes = true}, expected);
    };
    add("long-long-as-int64", BASIC(4, long long, MPI_LONG_LONG), BASIC(4, int64_t, MPI_INT64_T));
    if (sizeof(long) == 8) add("long-as-int64", BASIC(4, long, MPI_LONG), BASIC(4, int64_t, MPI_INT64_T), true);
    add("int-as-int32", BASIC(4, int, MPI_INT), BASIC(4, int32_t, MPI_INT32_T));
    add("int-as-integer", BASIC(4, int, MPI_INT), BASIC(4, MPI_Fint, MPI_INTEGER));
    add("complex-as-reals", BASIC(2, std::complex<double>, MPI_C_DOUBLE_COMPLEX), BASIC(4, double, MPI_DOUBLE));
    add("reals-as-complex", BASIC(4, float, MPI_FLOAT), BASIC(2, std::complex<float>, MPI_C_FLOAT_COMPLEX));
    add("ints-as-bytes", BASIC(4, int, MPI_INT), {byte_type, 16, "bytes"}, true);
    add("bytes-as-doubles", {byte_type, 32, "bytes"}, BASIC(4, double, MPI_DOUBLE));
    add("unpadded-struct-as-bytes", make_struct_message(2, {int_type, float_type}, "int, float"),
        {byte_type, 16, "bytes"});
    add("bytes-as-unpadded-struct", {byte_type, 16, "bytes"},
        make_struct_message(2, {int_type, float_type}, "int, float"));
}

void add_constructors(Catalog& catalog) {
    for (const TypeConstructor& constructor : list_constructors()) {
        const auto make_message = [&](const TypeFactory& old, int count, const std::string& description) {
            return Message{constructor.derive_from(old), count,
                           "x 4 " + description + " (" + constructor.function + ")"};
        };
        const auto add = [&](const std::string& error_name, const Exchange& exchange, const Message& valid,
                             bool quick) {
            add_in_both_sizes(catalog,
                              {.id = "type/datatype/" + constructor.name + "/" + error_name,
                               .section = "5.1.11 and " + constructor.section,
                               .quick = quick,
                               .missing = constructor.missing},
                              exchange, valid);
        };
        const Message of_ints = make_message(int_type, 1, "ints");
        add("sent", {.sent = make_message(float_type, 1, "floats")}, of_ints, true);
        add("received", {.sent = {float_type, 4, "floats"}, .expected = of_ints}, {int_type, 4, "ints"}, false);
        add("truncation", {.sent = make_message(int_type, 2, "ints"), .expected = of_ints}, of_ints, false);
    }
}

// Two structs of 2^levels elements in complementary Thue-Morse order. They collide under any polynomial hash mod 2^64.
TypeFactory make_thue_morse_type(int levels, bool complement) {
    return [=](Run& run) {
        Type even = int_type(run);
        Type odd = float_type(run);
        for (int level = 0; level < levels; ++level) {
            const TypeFactory first = make_predefined(even.handle, even.map, even.extent);
            const TypeFactory second = make_predefined(odd.handle, odd.map, odd.extent);
            even = make_struct({first, second})(run);
            odd = make_struct({second, first})(run);
        }
        return complement ? odd : even;
    };
}

void add_structs(Catalog& catalog) {
    const auto add = [&](const std::string& name, const Message& sent, const Message& expected, bool bytewise = false) {
        add_in_both_sizes(catalog, {.id = "type/struct/" + name, .section = "5.1.11", .quick = true},
                          {.sent = sent, .expected = expected, .compare_bytes = bytewise}, expected);
    };
    const Message padded = make_struct_message(2, {int_type, double_type}, "int, double");
    add("members-swapped", make_struct_message(2, {double_type, int_type}, "double, int"), padded);
    add("last-member", make_struct_message(2, {int_type, int_type, float_type}, "int, int, float"),
        {int_type, 6, "ints"});
    add("member-missing", make_struct_message(2, {int_type, float_type}, "int, float"),
        make_struct_message(2, {int_type, float_type, float_type}, "int, float, float"));
    add("grouped-as-interleaved",
        make_struct_message(1, {make_contiguous(2, int_type), make_contiguous(2, float_type)}, "2 ints, 2 floats"),
        make_struct_message(2, {int_type, float_type}, "int, float"));
    add("first-member-repeated", {int_type, 2, "ints"}, padded);
    add("bytes-as-padded-struct", {byte_type, 24, "bytes"}, padded, true);
    add("padded-struct-as-bytes", padded, {byte_type, 32, "bytes"}, true);

    const auto add_long = [&](const std::string& name, const Message& sent, const Message& expected) {
        add_mismatch(catalog, {.id = "type/struct/" + name, .section = "5.1.11", .quick = true},
                     {.sent = sent, .expected = expected}, expected);
    };
    add_long("one-in-many",
             make_struct_message(1, {make_contiguous(499, int_type), float_type, make_contiguous(500, int_type)},
                                 "499 ints, float, 500 ints"),
             {int_type, 1000, "ints"});
    add_long("hash-collision", {make_thue_morse_type(11, true), 1, "struct of ints and floats nested 11 deep"},
             {make_thue_morse_type(11, false), 1, "struct with the two exchanged"});
    add_long("one-element-too-long", {int_type, 5, "ints"}, {int_type, 4, "ints"});
    add_long("into-empty-receive", {int_type, 1, "int"}, {int_type, 0, "ints"});
}

void add_look_alikes(Catalog& catalog) {
    const auto add = [&](const std::string& name, const Message& sent, const Message& expected, bool scales = true) {
        const char* section = name == "synonyms" ? "3.2.2" : name.starts_with("short-") ? "3.2.4" : "5.1.11";
        const Case entry{.id = "type/look-alike/" + name, .section = section, .quick = true};
        for (const Order order : {Order::send_first, Order::receive_first}) {
            Exchange exchange{.sent = sent, .expected = expected, .order = order};
            if (order == Order::receive_first) exchange.receive = find_by_name(list_receive_forms(), "irecv");
            catalog.add_legal(exchange.make_case(entry, ""));
            exchange.size = rendezvous;
            if (scales) catalog.add_legal(exchange.make_case(entry, ""));
        }
    };
    const Message int_double = make_struct_message(2, {int_type, double_type}, "int, double");
    const Message four_ints{int_type, 4, "ints"};
    add("short-message", four_ints, {int_type, 9, "ints"});
    add("short-message-strided", four_ints, {make_strided(3, int_type), 3, "x 3 strided ints"});
    add("struct-as-members", make_struct_message(2, {int_type, int_type}, "int, int"), four_ints);
    add("members-as-struct", four_ints, make_struct_message(2, {int_type, int_type}, "int, int"));
    add("other-padding", int_double, {make_struct({int_type, double_type}, 16), 2, "x {int, double} spaced wider"});
    add("other-nesting", int_double,
        make_struct_message(1, {int_type, make_struct({double_type, int_type}), double_type},
                            "int, {double, int}, double"));
    add("other-factors", {make_contiguous(2, int_type), 3, "x 2 ints"},
        {make_strided(3, int_type), 2, "x 3 strided ints"});
    add("empty-member", make_struct_message(4, {int_type, make_contiguous(0, float_type)}, "int, no floats"),
        four_ints);
    add("2int-as-ints", {make_int_pair<int>(MPI_2INT), 2, "x MPI_2INT"}, four_ints);
    add("double-int-as-struct", {make_int_pair<double>(MPI_DOUBLE_INT), 2, "x MPI_DOUBLE_INT"},
        make_struct_message(2, {double_type, int_type}, "double, int"));
    add("bytes-as-bytes", {byte_type, 16, "bytes"}, {make_strided(4, byte_type), 4, "x 4 strided bytes"});
    add("synonyms", BASIC(2, long long, MPI_LONG_LONG_INT), BASIC(2, long long, MPI_LONG_LONG));
    add("prefix-of-struct", {int_type, 1, "int"}, int_double, false);
    add("prefix-inside-second-struct", make_struct_message(1, {int_type, double_type, int_type}, "int, double, int"),
        int_double, false);
    add("empty-message", {double_type, 0, "doubles"}, four_ints, false);
    add("empty-datatype", {make_contiguous(0, double_type), 3, "x no doubles"}, four_ints, false);
}

const Registration registration([](Catalog& catalog) {
    add_basic_types(catalog);
    add_portability_cases(catalog);
    add_constructors(catalog);
    add_structs(catalog);
    add_look_alikes(catalog);
});

}  // namespace
}  // namespace mpisafe::conformance
