#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

namespace symscope::agent {

struct Context;
struct Module;

// A symbol, or an allocation that is followed as a buffer.
struct Region {
  std::uint32_t id = 0;
  Context* context = nullptr;
  std::weak_ptr<Module> module;
  std::uint64_t address = 0;
  std::uint64_t sizeBytes = 0;
  std::uint64_t shadow = 0; // 0: never snapshotted
  bool constant = false;
  bool managed = false;
  // Its address is in the program's hands, so any kernel may write it.
  bool exposed = false;
  std::atomic<bool> retired = false;
};
using RegionPtr = std::shared_ptr<Region>;

struct RegionSet {
  std::uint32_t id = 0;
  std::vector<RegionPtr> regions; // by id
  bool hasManaged = false;
  bool hasExposed = false;

  [[nodiscard]] bool contains(const RegionSet& other) const;
};
using RegionSetPtr = std::shared_ptr<const RegionSet>;

// A set worked out for one state of a context's regions.
struct CachedSet {
  std::uint64_t generation = 0;
  RegionSetPtr set;
};

} // namespace symscope::agent
