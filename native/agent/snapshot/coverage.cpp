#include "agent/snapshot/coverage.h"

#include <algorithm>

#include "agent/snapshot/kernel_abi.h"

namespace symscope::agent {
namespace {

constexpr std::size_t kMaxRememberedSets = 4096;
constexpr std::size_t kMaxBusyStreams = 4096;

std::uint32_t idOf(const RegionPtr& region) { return region->id; }

} // namespace

bool RegionSet::contains(const RegionSet& other) const {
  return this == &other || std::ranges::includes(regions, other.regions, {}, idOf, idOf);
}

void Coverage::add(const RegionPtr& region) {
  regions_.emplace(region->id, region);
  totalBytes_ += region->sizeBytes;
  hasFresh_ = true;
  ++generation_;
}

void Coverage::remove(const Region& region) {
  if (regions_.erase(region.id) != 0) {
    totalBytes_ -= region.sizeBytes;
    ++generation_;
    sets_.clear();
  }
}

void Coverage::expose(Region& region) {
  region.exposed = true;
  ++generation_;
  sets_.clear();
}

RegionSetPtr Coverage::setOf(std::vector<RegionPtr> regions) {
  std::erase_if(regions, [&](const RegionPtr& region) { return !regions_.contains(region->id); });
  if (regions.empty()) {
    return nullptr;
  }
  std::ranges::sort(regions, {}, idOf);
  regions.erase(std::unique(regions.begin(), regions.end()), regions.end());
  std::vector<std::uint32_t> ids(regions.size());
  std::ranges::transform(regions, ids.begin(), idOf);
  if (sets_.size() >= kMaxRememberedSets) {
    sets_.clear();
  }
  RegionSetPtr& known = sets_[ids];
  if (!known) {
    RegionSet set{.id = journal_.newId(), .regions = std::move(regions)};
    Json members = Json::array();
    for (const RegionPtr& region : set.regions) {
      members.push(region->id);
      set.hasManaged |= region->managed;
      set.hasExposed |= region->exposed;
    }
    journal_.writeEntity(Json::entity("set").set("id", set.id).set("regions", members));
    known = std::make_shared<const RegionSet>(std::move(set));
  }
  return known;
}

template <typename Choose>
RegionSetPtr Coverage::cached(CachedSet& cache, Choose choose) {
  if (cache.generation != generation_) {
    cache = {generation_, setOf(choose())};
  }
  return cache.set;
}

std::vector<RegionPtr> Coverage::exposedAnd(const Module* module, bool withConstants) const {
  std::vector<RegionPtr> chosen;
  for (const auto& [id, region] : regions_) {
    if (region->exposed) {
      chosen.push_back(region);
    }
  }
  if (module != nullptr) {
    std::ranges::copy_if(module->regions, std::back_inserter(chosen),
                         [&](const RegionPtr& region) { return withConstants || !region->constant; });
  }
  return chosen;
}

RegionSetPtr Coverage::everything() {
  return cached(everything_, [&] {
    std::vector<RegionPtr> all;
    for (const auto& [id, region] : regions_) {
      all.push_back(region);
    }
    return all;
  });
}

RegionSetPtr Coverage::regionsNear(Module* module) {
  return cached(module != nullptr ? module->all : exposed_, [&] { return exposedAnd(module, true); });
}

RegionSetPtr Coverage::writableBy(Module* module) {
  return cached(module != nullptr ? module->writable : exposed_, [&] { return exposedAnd(module, false); });
}

bool Coverage::busyOnlyOn(std::uint32_t stream) const {
  return busyStreams_.empty() || (busyStreams_.size() == 1 && busyStreams_.begin()->first == stream);
}

Plan Coverage::begin(std::uint32_t stream) {
  chain_ = {};
  return {.stream = stream, .serial = ++serial_, .alone = openPlans_++ == 0};
}

Plan Coverage::planSnapshots(Module* module, std::uint32_t stream, bool coverEverything) {
  // With other streams busy, a narrow set keeps their modules' values exact.
  const bool allIsCheap = totalBytes_ <= kSmallBytes && regions_.size() <= kManyRegions && busyOnlyOn(stream);
  coverEverything |= hasFresh_ || allIsCheap;
  RegionSetPtr set = coverEverything ? everything() : regionsNear(module);
  if (coverEverything) {
    hasFresh_ = false;
    launchesUnverified_ = 0;
  }

  const Chain chain = std::move(chain_);
  Plan plan = begin(stream);
  const bool chained =
      plan.alone && chain.op != 0 && chain.stream == stream && !set->hasManaged && chain.set->contains(*set);
  plan.standInOp = chained ? chain.op : 0;
  plan.flags = wire::op_flag::kSnapshotAfter | (chained ? 0 : wire::op_flag::kSnapshotBefore);
  plan.set = std::move(set);
  if (busyStreams_.size() >= kMaxBusyStreams) {
    busyStreams_.erase(busyStreams_.begin());
  }
  busyStreams_[stream] = plan.serial;
  return plan;
}

Plan Coverage::planLaunch(Module* module, std::uint32_t stream, bool selected, bool isKernelsFirst) {
  if (regions_.empty()) {
    return begin(stream);
  }
  RegionSetPtr writable = writableBy(module);
  if (!selected) {
    Plan plan = begin(stream);
    if (writable) {
      plan.flags = wire::op_flag::kUnobserved;
      plan.set = std::move(writable);
      busyStreams_[stream] = plan.serial;
    }
    return plan;
  }
  if (writable) {
    return planSnapshots(module, stream, false);
  }
  const bool verify = hasFresh_ || ++launchesUnverified_ >= kVerifyEvery;
  if (verify || (isKernelsFirst && regionsNear(module))) {
    return planSnapshots(module, stream, verify);
  }
  return begin(stream);
}

Plan Coverage::planWrite(const Region& region, std::uint32_t stream) {
  return regions_.contains(region.id) ? planSnapshots(region.module.lock().get(), stream, false) : begin(stream);
}

Plan Coverage::planCheckpoint(std::uint32_t stream) {
  if (regions_.empty()) {
    return begin(stream);
  }
  Plan plan = planSnapshots(nullptr, stream, true);
  plan.flags = wire::op_flag::kSnapshotAfter;
  plan.standInOp = 0;
  checkpointSerial_ = plan.serial;
  return plan;
}

void Coverage::finish(const Plan& plan, std::uint64_t snapshottedOp) {
  --openPlans_;
  if (snapshottedOp != 0 && plan.alone && plan.serial == serial_) {
    chain_ = {snapshottedOp, plan.stream, plan.set};
  }
}

void Coverage::noteUnplannedWork(std::uint32_t stream) {
  finish(begin(stream), 0);
  if (!regions_.empty()) {
    busyStreams_[stream] = serial_;
  }
}

void Coverage::noteOrdering() {
  // Exposed memory can also be written by another GPU or process.
  if (chain_.op != 0 && (chain_.set->hasExposed || !busyOnlyOn(chain_.stream))) {
    chain_ = {};
  }
}

void Coverage::noteStreamDone(std::uint32_t stream, std::uint64_t serialBeforeWait) {
  noteOrdering();
  if (const auto busy = busyStreams_.find(stream); busy != busyStreams_.end() && busy->second <= serialBeforeWait) {
    busyStreams_.erase(busy);
  }
}

void Coverage::noteContextDone(std::uint64_t serialBeforeWait) {
  noteOrdering();
  std::erase_if(busyStreams_, [&](const auto& busy) { return busy.second <= serialBeforeWait; });
}

} // namespace symscope::agent
