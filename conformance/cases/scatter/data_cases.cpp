// A scatter is as if the root made one send to each rank, and a gather as if it made one receive from each.
#include "conformance/cases/scatter/fixture.hpp"

namespace mpisafe::conformance {
namespace {

bool is_root(const Arguments& arguments, const Run& run) { return run.rank() == arguments.root; }
// get_root_part() describes the root's buffer of all parts, and get_local_part() the rank's own part.
Part& get_root_part(Arguments& arguments) {
    return arguments.call->flow == Flow::scatter ? arguments.send : arguments.receive;
}
Part& get_local_part(Arguments& arguments) {
    return arguments.call->flow == Flow::scatter ? arguments.receive : arguments.send;
}

void use_in_place(Arguments& arguments, const Run& run) { arguments.in_place = is_root(arguments, run); }

void pass_invalid_ignored(Arguments& arguments, const Run&) { arguments.invalid_ignored_arguments = true; }

CollectiveConfig::Change set_counts(const std::function<int(int rank, int root)>& get_count) {
    return [get_count](Arguments& arguments, const Run& run) {
        get_local_part(arguments).count = get_count(run.rank(), arguments.root);
        get_root_part(arguments).count = 1;
        arguments.adjust = [=, root = arguments.root](int peer, Part& part) { part.count *= get_count(peer, root); };
    };
}

CollectiveConfig::Change set_root_type(const TypeFactory& four_ints) {
    return [four_ints](Arguments& arguments, const Run&) { get_root_part(arguments) = {four_ints, 1}; };
}

// A column of a matrix that has four rows and one column for each rank. The parts interleave.
Type make_column_type(Run& run) {
    MPI_Datatype vector = MPI_DATATYPE_NULL;
    Type type{MPI_DATATYPE_NULL, {}, sizeof(int)};
    CALL(MPI_Type_vector, 4, 1, run.size(), MPI_INT, &vector);
    CALL(MPI_Type_create_resized, vector, 0, type.extent, &type.handle);
    CALL(MPI_Type_free, &vector);
    CALL(MPI_Type_commit, &type.handle);
    run.add_cleanup([handle = type.handle]() mutable { CALL(MPI_Type_free, &handle); });
    for (MPI_Aint row = 0; row < 4; ++row) type.map.push_back(make_element<int>(row * run.size() * type.extent));
    return type;
}

// Libraries choose their algorithm by the rank count and the root's rank.
void add_every_root(Catalog& catalog, const Collective& call) {
    for (int ranks = 1; ranks <= 5; ++ranks) {
        for (int root = 0; root < ranks; ++root) {
            const ScatterFixture fixture{&call, {.ranks = ranks}, root};
            Case parts = fixture.make_case("parts", "each part arrives at its offset", {});
            parts.quick = ranks == 2;
            catalog.add_legal(parts);
            catalog.add_legal(fixture.make_case("in-place", "the root's own part stays where it is", use_in_place));
        }
    }
}

void add_every_form(Catalog& catalog, const Collective& call) {
    for (const Mode mode : {Mode::blocking, Mode::nonblocking, Mode::persistent}) {
        for (const bool large_count : {false, true}) {
            const ScatterFixture fixture{
                &call, {.ranks = 2, .mode = mode, .is_large = large_count, .large_count = large_count}, 1};
            Case ignored = fixture.make_case("ignored", "the other ranks pass invalid values for the root's arguments",
                                             pass_invalid_ignored);
            ignored.quick = mode == Mode::blocking && !large_count;
            catalog.add_legal(ignored);
            catalog.add_legal(fixture.make_case("in-place-ignored",
                                                "in place, with invalid values for the unused count and type",
                                                [](Arguments& arguments, const Run& run) {
                                                    use_in_place(arguments, run);
                                                    pass_invalid_ignored(arguments, run);
                                                }));
        }
    }
    catalog.add_legal(
        ScatterFixture{&call, {.ranks = 5, .is_large = true}, 3}.make_case("parts", "parts of 128 KiB or more", {}));
    catalog.add_legal(ScatterFixture{&call, {.ranks = 4, .topology = CollectiveConfig::Topology::inter}, 3}.make_case(
        "ignored", "the rest of its group takes no part and passes invalid values", pass_invalid_ignored));
}

void add_shapes(Catalog& catalog, const ScatterFixture& fixture) {
    const auto add = [&](const char* name, const char* purpose, const CollectiveConfig::Change& change) {
        catalog.add_legal(fixture.make_case(name, purpose, change));
    };
    add("all-empty", "every part is empty", set_counts([](int, int) { return 0; }));
    add("padded-structs", "the parts are padded structs at the root and wider ones elsewhere",
        [](Arguments& arguments, const Run&) {
            get_root_part(arguments).type = make_struct({int_type, double_type});
            get_local_part(arguments).type = make_struct({int_type, double_type}, 16);
        });
    add("strided-own-part", "each rank's own part has gaps", [](Arguments& arguments, const Run&) {
        get_local_part(arguments) = {make_strided(4, int_type), 1};
    });
    if (fixture.call->counts == Counts::equal) {
        add("columns", "the parts are interleaved columns of a matrix", set_root_type(make_column_type));
        return;
    }
    add("empty-root", "the root's part is empty", set_counts([](int rank, int root) { return rank == root ? 0 : 4; }));
    add("only-root", "only the root's part is not empty",
        set_counts([](int rank, int root) { return rank == root ? 4 : 0; }));
    add("empty-first", "rank 0's part is empty", set_counts([](int rank, int) { return rank == 0 ? 0 : 4; }));
    add("uneven", "one part has 128 KiB and the others a few bytes",
        set_counts([](int rank, int) { return rank == 0 ? 32768 : rank; }));
    add("descending", "the parts lie in reverse order",
        [](Arguments& arguments, const Run&) { arguments.placement = Placement::descending; });
    add("negative", "the displacements are negative",
        [](Arguments& arguments, const Run&) { arguments.placement = Placement::negative; });
}

const Registration data_cases([](Catalog& catalog) {
    for (const char* name : scatter_calls) {
        const Collective& call = find_collective(name);
        add_every_root(catalog, call);
        add_every_form(catalog, call);
        for (const Mode mode : {Mode::blocking, Mode::nonblocking})
            add_shapes(catalog, {&call, {.ranks = 3, .mode = mode}, 1});
        if (call.counts != Counts::equal) continue;
        for (const TypeConstructor& constructor : list_constructors()) {
            Case derived = ScatterFixture{&call, {}, 1}.make_case(
                "datatype-" + constructor.name,
                "whose datatype comes from " + constructor.function + "; the others use ints",
                set_root_type(constructor.derive_from(int_type)));
            derived.missing = constructor.missing;
            catalog.add_legal(derived);
        }
    }
});

}  // namespace
}  // namespace mpisafe::conformance
