// Which region and which allocation lie at an address. Callers hold the agent's lock.
#pragma once

#include <map>
#include <set>

#include "agent/link/journal.h"
#include "agent/state/region.h"

namespace symscope::agent {

struct Allocation {
  std::uint32_t id = 0;
  Context* context = nullptr;
  std::uint64_t address = 0;
  std::uint64_t sizeBytes = 0;
  wire::AllocKind kind = wire::AllocKind::Device;
  bool reached = false; // a pointer has led here, so it has a region or the reason for none
  std::set<std::uint64_t> uploadedPointers;
};

class MemoryMap {
public:
  explicit MemoryMap(Journal& journal) : journal_(journal) {}

  // `entity` is the region's own fields; `skipped` is null for a region with a shadow.
  void addRegion(const RegionPtr& region, Json entity, const char* skipped);
  // No later snapshot covers it. Queued ones still may; see retireRegions.
  void removeRegion(Region& region);
  [[nodiscard]] RegionPtr regionIn(std::uint64_t address, std::uint64_t sizeBytes) const;

  void addAllocation(const Allocation& allocation);
  void removeAllocation(const Allocation& allocation);
  Allocation* allocationIn(std::uint64_t address, std::uint64_t sizeBytes = 1);

  void forgetContext(const Context& context);

private:
  Journal& journal_;
  // Each is keyed by its end. A managed symbol is one region in each context, at one address.
  std::multimap<std::uint64_t, RegionPtr> regions_;
  std::map<std::uint64_t, Allocation> allocations_;
};

} // namespace symscope::agent
