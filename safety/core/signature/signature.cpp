// Builds, searches, formats and serializes signature trees.
#include "safety/core/signature/signature.hpp"

#include <algorithm>

#include "safety/core/support/serialization.hpp"

namespace mpisafe {
namespace {

constexpr std::size_t max_text_length = 160;
constexpr int max_described_nodes = 48;
// Exceeds the size of max_described_nodes nodes, and bounds the nesting depth of a corrupt description.
constexpr std::size_t max_description_bytes = 16384;

std::uint64_t compute_key(const Digest& digest, bool padded) {
    return mix(digest.exact, digest.bytes * 2 + (padded ? 1 : 0));
}

}  // namespace

Signature Signature::basic(std::string name, Encoding encoding, std::uint64_t size) {
    const Digest digest = Digest::of_basic(name, encoding, size);
    return {new SignatureNode(std::move(name), digest), 1};
}

Signature Signature::record(const std::vector<Signature>& members, bool padded) {
    std::vector<Signature> merged;
    for (const Signature& member : members) {
        if (member.count == 0) continue;
        if (!merged.empty() && merged.back().unit->key() == member.unit->key()) {
            merged.back().count += member.count;
        } else {
            merged.push_back(member);
        }
    }
    if (merged.empty()) return basic("an empty type", Encoding::byte, 1).times(0);
    if (merged.size() == 1) return merged.front();
    return {new SignatureNode(merged, padded), 1};
}

Digest Signature::digest() const { return unit->digest().repeated(count); }

std::string Signature::text() const {
    std::string text = std::to_string(count) + " x ";
    unit->append_text(text);
    return text;
}

SignatureNode::SignatureNode(std::string name, const Digest& digest)
    : digest_(digest), key_(compute_key(digest, false)), name_(std::move(name)) {}

SignatureNode::SignatureNode(const std::vector<Signature>& members, bool padded) {
    members_.reserve(members.size());
    for (const Signature& member : members) {
        members_.push_back({member, digest_});
        digest_ = digest_.then(member.digest());
        padded = padded || member.unit->padded_;
    }
    padded_ = padded && digest_.is_mixed();
    key_ = compute_key(digest_, padded_);
}

std::optional<Digest> SignatureNode::prefix(std::uint64_t Digest::*measure, std::uint64_t length) const {
    Digest result;
    for (const SignatureNode* unit = this;;) {
        result = result.then(unit->digest_.repeated(length / unit->digest_.*measure));
        length %= unit->digest_.*measure;
        if (length == 0) return result;
        if (unit->members_.empty()) return std::nullopt;
        const Member& member = *std::prev(std::ranges::partition_point(
            unit->members_, [&](const Member& candidate) { return candidate.before.*measure <= length; }));
        result = result.then(member.before);
        length -= member.before.*measure;
        unit = member.signature.unit.get();
    }
}

void SignatureNode::append_text(std::string& text) const {
    if (members_.empty()) {
        text += name_;
        return;
    }
    text += '{';
    for (const Member& member : members_) {
        if (&member != &members_.front()) text += ", ";
        if (text.size() > max_text_length) {
            text += "...";
            break;
        }
        if (member.signature.count != 1) text += std::to_string(member.signature.count) + " x ";
        member.signature.unit->append_text(text);
    }
    text += '}';
}

// The serialized form of a SignatureNode tree, truncated after a budget of nodes.
struct DescriptionNode {
    std::uint64_t count = 1;
    bool padded = false;
    std::vector<DescriptionNode> members;
    std::string name;
    Digest digest;

    static DescriptionNode of(const SignatureNode& unit, std::uint64_t count, int& budget) {
        DescriptionNode description{count, unit.padded_, {}, unit.name_, unit.digest_};
        auto member = unit.members_.begin();
        for (; member != unit.members_.end() && --budget > 0; ++member) {
            description.members.push_back(of(*member->signature.unit, member->signature.count, budget));
        }
        if (member != unit.members_.end()) {
            Digest rest;
            for (; member != unit.members_.end(); ++member) rest = rest.then(member->signature.digest());
            description.members.push_back({1, false, {}, "...", rest});
        }
        return description;
    }

    // Throws wire::DecodeError for lengths that no datatype has, and by which prefix() would divide.
    std::uint64_t validate_and_get_bytes() const {
        if (members.empty() && (digest.elements == 0 || digest.elements > digest.bytes)) throw wire::DecodeError();
        std::uint64_t bytes = members.empty() ? digest.bytes : 0;
        for (const DescriptionNode& member : members) {
            if (__builtin_add_overflow(bytes, member.validate_and_get_bytes(), &bytes)) throw wire::DecodeError();
        }
        if (count == 0 || __builtin_mul_overflow(bytes, count, &bytes)) throw wire::DecodeError();
        return bytes;
    }

    Signature signature() const {
        if (members.empty()) return {new SignatureNode(name, digest), count};
        std::vector<Signature> signatures;
        signatures.reserve(members.size());
        for (const DescriptionNode& member : members) signatures.push_back(member.signature());
        return {new SignatureNode(signatures, padded), count};
    }

    template <class Archive>
    void serialize(Archive& archive) {
        archive(count, padded, members);
        if (members.empty()) archive(name, cereal::binary_data(&digest, sizeof digest));
    }
};

std::string SignatureNode::describe() const {
    int budget = max_described_nodes;
    return wire::encode(DescriptionNode::of(*this, 1, budget));
}

SignatureNodePtr SignatureNode::from_description(const std::string& description) try {
    if (description.size() > max_description_bytes) throw wire::DecodeError();
    const auto root = wire::decode<DescriptionNode>(description);
    root.validate_and_get_bytes();
    return root.signature().unit;
} catch (const wire::DecodeError&) {
    return Signature::basic("an unknown type", Encoding::any, 1).unit;
}

}  // namespace mpisafe
