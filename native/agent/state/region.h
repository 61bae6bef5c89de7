#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "agent/base/ids.h"
#include "wire/digest.h"

namespace symscope::agent {

class BufferCoverage;
struct Context;
struct Module;

// A symbol, the bytes of a buffer, or the digest of a buffer. The last two lie at the same address.
struct Region {
  // What each snapshot's launch reads comes first, to share a cache line.
  RegionId id{};
  std::atomic<bool> retired = false;
  std::uint64_t address = 0;
  std::uint64_t sizeBytes = 0;
  // The GPU addresses of its shadow, and of the Guard that can take it out of queued snapshots. 0 for none.
  std::uint64_t shadow = 0;
  std::uint64_t guard = 0;
  std::uint64_t shadowBytes = 0;
  Context* context = nullptr;
  std::weak_ptr<Module> module;
  bool isBuffer = false;
  bool isDigest = false;
  bool isPoisoned = false;
  bool isOfBlock = false;
  // Of a buffer or its digest. A search for it would cost more than all else that a launch does with it.
  const BufferCoverage* coveredBy = nullptr;
  // The region of a buffer's bytes stands for the buffer, whether or not they are kept, and leads to its digest.
  std::shared_ptr<Region> digest;
  std::atomic<wire::Element> element = wire::Element::AssumedF32;
  bool constant = false;
  bool managed = false;
  // Its address is in the program's hands, so any kernel may write it.
  bool exposed = false;
  bool wasAskedFor = false;
  // Another process, context or device can write it.
  bool shared = false;
  // It is of a block that is free, so its memory may be another's. Only a graph that was given it still reads it.
  bool isParked = false;

  [[nodiscard]] bool isWatched() const { return shadow != 0 && !retired; }
  [[nodiscard]] bool changesWithoutCalls() const { return managed || shared; }
};
using RegionPtr = std::shared_ptr<Region>;

// The buffers that a piece of work is given.
struct Reach {
  std::vector<RegionPtr> written;
  // Only through pointers to const.
  std::vector<RegionPtr> read;
  // Not given, but where a write past either end of a written one would land.
  std::vector<RegionPtr> beside;
};

// What a snapshot covers.
struct RegionSet {
  SetId id{};
  std::vector<RegionPtr> regions; // by id
  bool changesWithoutCalls = false;
  bool hasExposed = false;
  bool hasDigests = false;

  [[nodiscard]] bool contains(const RegionSet& other) const;
  [[nodiscard]] bool contains(const Region& region) const;
};
using RegionSetPtr = std::shared_ptr<const RegionSet>;

// A set worked out for one state of a context's regions.
struct CachedSet {
  std::uint64_t generation = 0;
  RegionSetPtr set;
};

} // namespace symscope::agent
