#include "agent/state/regions.h"

#include "agent/state/context.h"

namespace symscope::agent {

void Regions::add(const RegionPtr& region, JsonWriter entity, const char* skipped) {
  Context& context = *region->context;
  entity.field("id", region->id).field("context", context.id);
  const std::uint64_t storedBytes = region->isDigest ? wire::kDigestRegionBytes : region->sizeBytes;
  entity.address("address", region->address).field("sizeBytes", storedBytes);
  journal_.writeEntity(entity.optionalText("skipped", skipped != nullptr ? skipped : ""));
  if (region->isOfBlock) {
    ofBlocks_.emplace(region->id, region);
  } else {
    regions_.emplace(region->address + region->sizeBytes, region);
  }
  if (region->shadow != 0) {
    journal_.writeRegion({numberOf(region->id), numberOf(context.id), region->address, storedBytes},
                         region->isBuffer && !region->isDigest ? wire::RecordType::Buffer : wire::RecordType::Region);
    context.coverage.add(region);
  }
  if (region->exposed && context.hasPeers) {
    expose(*region, wire::Exposure::Shared);
  }
}

void Regions::remove(Region& region) {
  region.retired = true;
  region.context->coverage.remove(region);
  ofBlocks_.erase(region.id);
  unlist(region);
}

void Regions::setParked(Region& buffer, bool isParked) {
  for (Region* region : {&buffer, buffer.digest.get()}) {
    region->isParked = isParked;
    if (isParked && !region->retired) {
      region->context->coverage.buffers().forgetUnseenWrite(*region);
    }
  }
}

void Regions::unlist(const Region& region) {
  for (auto [entry, end] = regions_.equal_range(region.address + region.sizeBytes); entry != end; ++entry) {
    if (entry->second.get() == &region) {
      regions_.erase(entry);
      return;
    }
  }
}

void Regions::announceEnd(const Region& region) {
  journal_.writeRegion({numberOf(region.id), numberOf(region.context->id), region.address, 0});
}

void Regions::removeIn(const Context& context) {
  for (const RegionPtr& region : all()) {
    if (region->context != &context) {
      continue;
    }
    remove(*region);
    if (region->shadow != 0) {
      announceEnd(*region);
    }
  }
}

void Regions::expose(Region& region, wire::Exposure exposure) {
  const bool isShared = exposure == wire::Exposure::Shared;
  if (region.shared && isShared) {
    return;
  }
  // That the program has asked for the address is news even where code lets it escape.
  if (exposure == wire::Exposure::Asked && (region.managed || std::exchange(region.wasAskedFor, true))) {
    return;
  }
  region.exposed = true;
  region.shared |= isShared;
  region.context->coverage.noteExposure();
  journal_.writeOp({.kind = OpKind::AddressTaken,
                    .context = region.context->id,
                    .subject = region.id,
                    .detail = wire::AddressTakenDetail{exposure}});
  if (region.context->hasPeers) {
    expose(region, wire::Exposure::Shared);
  }
}

void Regions::shareExposedIn(Context& context) {
  context.hasPeers = true;
  for (const RegionPtr& region : all()) {
    if (region->context == &context && region->exposed) {
      expose(*region, wire::Exposure::Shared);
    }
  }
}

RegionPtr Regions::firstIn(std::uint64_t address, std::uint64_t sizeBytes) const {
  const std::vector<RegionPtr> found = allIn(address, sizeBytes);
  return found.empty() ? nullptr : found.front();
}

std::vector<RegionPtr> Regions::listedIn(std::uint64_t address, std::uint64_t sizeBytes) const {
  std::vector<RegionPtr> found;
  for (auto next = regions_.upper_bound(address); next != regions_.end() && next->second->address < address + sizeBytes;
       ++next) {
    found.push_back(next->second);
  }
  return found;
}

std::vector<RegionPtr> Regions::allIn(std::uint64_t address, std::uint64_t sizeBytes) const {
  std::vector<RegionPtr> found = listedIn(address, sizeBytes);
  for (const Allocation* block : allocations_.blocksIn(address, sizeBytes)) {
    if (block->buffer) {
      std::ranges::copy_if(std::array{block->buffer, block->buffer->digest}, std::back_inserter(found),
                           [](const RegionPtr& region) { return !region->retired; });
    }
  }
  return found;
}

std::vector<RegionPtr> Regions::allEverIn(std::uint64_t address, std::uint64_t sizeBytes) const {
  std::vector<RegionPtr> found = listedIn(address, sizeBytes);
  for (const auto& [id, region] : ofBlocks_) {
    if (region->address < address + sizeBytes && address < region->address + region->sizeBytes) {
      found.push_back(region);
    }
  }
  return found;
}

} // namespace symscope::agent
