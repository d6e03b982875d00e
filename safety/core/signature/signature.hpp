// Represents type signatures as trees, so that no datatype is ever flattened.
#pragma once

#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <boost/smart_ptr/intrusive_ref_counter.hpp>
#include <optional>
#include <string>
#include <vector>

#include "safety/core/signature/digest.hpp"

namespace mpisafe {

class SignatureNode;
// The reference count is not atomic: a tree must be confined to one thread or guarded by one lock.
using SignatureNodePtr = boost::intrusive_ptr<const SignatureNode>;

// The type signature of a buffer or datatype: `count` repetitions of `description`.
struct Signature {
    SignatureNodePtr unit;
    std::uint64_t count = 0;

    static Signature basic(std::string name, Encoding encoding, std::uint64_t size);
    // Builds a struct's signature. `padded` means that the members leave gaps, which matters only against MPI_BYTE.
    static Signature record(const std::vector<Signature>& members, bool padded);

    Signature times(std::uint64_t factor) const { return {unit, count * factor}; }
    std::uint64_t bytes() const;
    Digest digest() const;
    // Bounded in length, such as "4 x {MPI_INT, 2 x MPI_DOUBLE}".
    std::string text() const;
};

// A basic type, a struct of different members, or a part of a peer's type for which only the digest was sent.
class SignatureNode : public boost::intrusive_ref_counter<SignatureNode, boost::thread_unsafe_counter> {
public:
    SignatureNode(std::string name, const Digest& digest);
    SignatureNode(const std::vector<Signature>& members, bool padded);

    const Digest& digest() const { return digest_; }
    // Equal, in every process, for nodes that no check can distinguish.
    std::uint64_t key() const { return key_; }
    bool padded() const { return padded_; }

    // Returns the digest of the first `length` bytes or elements (by `measure`) of this node repeated indefinitely, or
    // nothing if that prefix ends inside a leaf.
    std::optional<Digest> prefix(std::uint64_t Digest::*measure, std::uint64_t length) const;

    // Serializes the node in bounded size. The deserialized node has the same digest, but may lack trailing members. A
    // corrupt `description` yields a node that matches anything.
    std::string describe() const;
    static SignatureNodePtr from_description(const std::string& description);

private:
    friend struct Signature;
    friend struct DescriptionNode;

    struct Member {
        Signature signature;
        Digest before;
    };

    void append_text(std::string& text) const;

    Digest digest_;
    std::uint64_t key_ = 0;
    bool padded_ = false;
    std::string name_;
    std::vector<Member> members_;
};

inline std::uint64_t Signature::bytes() const { return unit->digest().bytes * count; }

}  // namespace mpisafe
