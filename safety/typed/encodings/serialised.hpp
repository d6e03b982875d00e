// The serialised encoding: cereal, with archives that use no stream and check each length before cereal allocates.
#pragma once

#include <cereal/cereal.hpp>
#include <cereal/specialize.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/complex.hpp>
#include <cereal/types/deque.hpp>
#include <cereal/types/list.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/set.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/tuple.hpp>
#include <cereal/types/unordered_map.hpp>
#include <cereal/types/unordered_set.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>

#include "safety/typed/encodings/iovec.hpp"
#include "safety/typed/types/type_properties.hpp"

namespace mpisafe::typed::detail {

// A vector or string of numbers can be sent as a separate block, as in the iovec encoding, only if its address is
// stable until the message has arrived. That excludes the contents of maps, optionals and similar containers, which
// cereal loads into temporaries.
struct ArchiveState {
    int container_depth = 0;
    bool is_in_block = false;
};

// `Out` is Writer or SizeCounter.
template <class Out>
struct SaveArchive : cereal::OutputArchive<SaveArchive<Out>, cereal::AllowEmptyClassElision>, ArchiveState {
    explicit SaveArchive(Out& stream) : SaveArchive::OutputArchive(this), out(stream) {}

    auto cursor() { return typename Out::Cursor(out); }

    Out& out;
};

struct LoadArchive : cereal::InputArchive<LoadArchive, cereal::AllowEmptyClassElision>, ArchiveState {
    explicit LoadArchive(Reader& stream) : InputArchive(this), reader(stream) {}

    auto cursor() { return Reader::Cursor(reader); }

    Reader& reader;
    // The minimum encoded size and the object size of an element of the container whose length is read next.
    std::size_t min_bytes = 1;
    std::size_t object_bytes = 1;
};

template <class Out, Number T>
void save(SaveArchive<Out>& archive, const T& value) {
    archive.cursor().put(value);
}

template <Number T>
void load(LoadArchive& archive, T& value) {
    std::conditional_t<std::same_as<T, bool>, unsigned char, T> stored;  // a bool may hold only 0 or 1
    archive.cursor().get(stored);
    value = static_cast<T>(stored);
}

template <class Out, class T>
void save(SaveArchive<Out>& archive, const cereal::BinaryData<T>& block) {
    archive.is_in_block ? archive.cursor().gather(block.data, block.size)
                        : archive.cursor().put(block.data, block.size);
}

template <class T>
void load(LoadArchive& archive, cereal::BinaryData<T>& block) {
    archive.is_in_block ? archive.cursor().scatter(block.data, block.size)
                        : archive.cursor().get(block.data, block.size);
}

template <class Out, class T>
void save(SaveArchive<Out>& archive, const cereal::NameValuePair<T>& named) {
    archive(named.value);
}

template <class T>
void load(LoadArchive& archive, cereal::NameValuePair<T>& named) {
    archive(named.value);
}

template <class Out, class T>
void save(SaveArchive<Out>& archive, const cereal::SizeTag<T>& length) {
    archive(length.size);
}

template <class T>
void load(LoadArchive& archive, cereal::SizeTag<T>& length) {
    archive(length.size);
    archive.cursor().check_allocation(length.size, archive.min_bytes, archive.object_bytes);
}

template <class T>
concept VariableSize = kind_of<T>
>= Kind::contiguous;

template <VariableSize T>
void enter_container(ArchiveState& state) {
    if (kind_of<T> != Kind::contiguous) ++state.container_depth;
    state.is_in_block = NumberBlock<T> && state.container_depth == 0;
}

template <VariableSize T>
void leave_container(ArchiveState& state) {
    if (kind_of<T> != Kind::contiguous) --state.container_depth;
    state.is_in_block = false;
}

// cereal calls these around each value.
template <class Out, VariableSize T>
void prologue(SaveArchive<Out>& archive, const T& /*value*/) {
    enter_container<T>(archive);
}

template <VariableSize T>
void prologue(LoadArchive& archive, const T& /*value*/) {
    enter_container<T>(archive);
    if constexpr (kind_of<T> != Kind::choice) {
        constexpr std::size_t min_bytes = concatenate_properties(typename TypeTraits<T>::Components{}).min_bytes;
        archive.min_bytes = min_bytes;
        archive.object_bytes = sizeof(typename T::value_type);
    }
}

template <class Out, VariableSize T>
void epilogue(SaveArchive<Out>& archive, const T& /*value*/) {
    leave_container<T>(archive);
}

template <VariableSize T>
void epilogue(LoadArchive& archive, const T& /*value*/) {
    leave_container<T>(archive);
}

// cereal treats an array as a block of run-time size, which would cost a memcpy call in every record.
template <class T>
concept NumberArray = kind_of<T>
== Kind::array&& Number<std::ranges::range_value_t<T>>;

// Whether cereal would encode all `Members` exactly as the iovec encoding does. Such a record needs only one Cursor.
template <class... Members>
constexpr bool have_iovec_layout(TypeList<Members...> /*members*/) {
    return (((Number<Members> && !std::same_as<Members, bool>) || NumberArray<Members> || NumberBlock<Members>)&&...);
}

template <class Out, Record T>
void save(SaveArchive<Out>& archive, const T& record) {
    if constexpr (have_iovec_layout(typename TypeTraits<T>::Components{})) {
        if (archive.container_depth == 0) {
            auto cursor = archive.cursor();
            return for_each_member(record, [&](const auto& member) { Iovec::write(member, cursor); });
        }
    }
    for_each_member(record, [&]<class Member>(const Member& member) {
        if constexpr (NumberArray<Member>) {
            archive.cursor().put(member);
        } else {
            archive(member);
        }
    });
}

template <Record T>
void load(LoadArchive& archive, T& record) {
    if constexpr (have_iovec_layout(typename TypeTraits<T>::Components{})) {
        if (archive.container_depth == 0) {
            auto cursor = archive.cursor();
            return for_each_member(record, [&](auto& member) { Iovec::read(member, cursor); });
        }
    }
    for_each_member(record, [&]<class Member>(Member& member) {
        if constexpr (NumberArray<Member>) {
            archive.cursor().get(member);
        } else {
            archive(member);
        }
    });
}

struct Serialised {
    template <class T, class Out>
    static void encode(const T* elements, std::size_t count, Out& out) {
        SaveArchive<Out> archive(out);
        for (const T& element : std::span(elements, count)) archive(element);
    }

    template <class T>
    static void decode(T* elements, std::size_t count, Reader& reader) try {
        LoadArchive archive(reader);
        for (T& element : std::span(elements, count)) archive(element);
    } catch (const cereal::Exception&) {  // a variant's index is out of range
        Reader::throw_damaged();
    }
};

}  // namespace mpisafe::typed::detail

CEREAL_SETUP_ARCHIVE_TRAITS(mpisafe::typed::detail::LoadArchive,
                            mpisafe::typed::detail::SaveArchive<mpisafe::typed::detail::Writer>)

// A record is encoded as its signature specifies, even if it has its own serialize() for other archives.
template <class Out, mpisafe::typed::detail::Record T>
struct cereal::specialize<mpisafe::typed::detail::SaveArchive<Out>, T, cereal::specialization::non_member_load_save> {};
template <mpisafe::typed::detail::Record T>
struct cereal::specialize<mpisafe::typed::detail::LoadArchive, T, cereal::specialization::non_member_load_save> {};
