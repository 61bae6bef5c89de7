#include "agent/state/memory_map.h"

#include "agent/state/context.h"

namespace symscope::agent {

void MemoryMap::addRegion(const RegionPtr& region, Json entity, const char* skipped) {
  entity.set("id", region->id).set("context", region->context->id);
  entity.set("address", Address{region->address}).set("sizeBytes", region->sizeBytes);
  if (skipped != nullptr) {
    entity.set("skipped", skipped);
  }
  journal_.writeEntity(entity);
  regions_.emplace(region->address + region->sizeBytes, region);
  if (region->shadow != 0) {
    journal_.writeRegion({region->id, region->context->id, region->address, region->sizeBytes});
    region->context->coverage.add(region);
  }
}

void MemoryMap::removeRegion(Region& region) {
  region.retired = true;
  region.context->coverage.remove(region);
  for (auto [entry, end] = regions_.equal_range(region.address + region.sizeBytes); entry != end; ++entry) {
    if (entry->second.get() == &region) {
      regions_.erase(entry);
      return;
    }
  }
}

RegionPtr MemoryMap::regionIn(std::uint64_t address, std::uint64_t sizeBytes) const {
  const auto found = regions_.upper_bound(address);
  return found != regions_.end() && found->second->address < address + sizeBytes ? found->second : nullptr;
}

void MemoryMap::addAllocation(const Allocation& allocation) {
  allocations_[allocation.address + allocation.sizeBytes] = allocation;
}

void MemoryMap::removeAllocation(const Allocation& allocation) {
  allocations_.erase(allocation.address + allocation.sizeBytes);
}

Allocation* MemoryMap::allocationIn(std::uint64_t address, std::uint64_t sizeBytes) {
  const auto found = allocations_.upper_bound(address);
  return found != allocations_.end() && found->second.address < address + sizeBytes ? &found->second : nullptr;
}

void MemoryMap::forgetContext(const Context& context) {
  std::vector<RegionPtr> gone;
  for (const auto& [end, region] : regions_) {
    if (region->context == &context) {
      gone.push_back(region);
    }
  }
  for (const RegionPtr& region : gone) {
    removeRegion(*region);
    if (region->shadow != 0) {
      journal_.writeRegion({region->id, context.id, region->address, 0});
    }
  }
  // Pooled and mapped memory outlives the context that asked for it.
  std::erase_if(allocations_, [&](const auto& entry) {
    const Allocation& allocation = entry.second;
    return allocation.context == &context && allocation.kind != wire::AllocKind::Pooled &&
           allocation.kind != wire::AllocKind::Mapped;
  });
}

} // namespace symscope::agent
