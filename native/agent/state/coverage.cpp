#include "agent/state/coverage.h"

#include <algorithm>

#include "agent/state/layouts.h"

namespace symscope::agent {
namespace {

constexpr std::size_t kMaxRememberedSets = 16384;
constexpr std::size_t kMaxBusyStreams = 4096;

RegionId idOf(const RegionPtr& region) { return region->id; }

std::vector<RegionId> idsOf(const std::vector<RegionPtr>& regions) {
  std::vector<RegionId> ids(regions.size());
  std::ranges::transform(regions, ids.begin(), idOf);
  return ids;
}

std::uint64_t hashOf(const std::vector<RegionPtr>& regions) {
  std::uint64_t hash = 0;
  for (const RegionPtr& region : regions) {
    hash = mixHash(hash, numberOf(region->id));
  }
  return hash;
}

} // namespace

bool RegionSet::contains(const RegionSet& other) const {
  return this == &other || std::ranges::includes(regions, other.regions, {}, idOf, idOf);
}

bool RegionSet::contains(const Region& region) const {
  return std::ranges::binary_search(regions, region.id, {}, idOf);
}

void Coverage::forgetSets() {
  ++generation_;
  sets_.clear();
}

void Coverage::add(const RegionPtr& region) {
  if (region->isBuffer) {
    buffers_.add(region);
    return;
  }
  regions_.emplace(region->id, region);
  totalBytes_ += region->sizeBytes;
  hasUnread_ = true;
  ++generation_;
}

void Coverage::remove(Region& region) {
  buffers_.remove(region);
  if (regions_.erase(region.id) != 0) {
    totalBytes_ -= region.sizeBytes;
    std::erase_if(unseenWrites_, [&](const auto& write) { return write.first == region.id; });
    forgetSets();
  }
}

bool Coverage::has(const Region& region) const {
  return region.isBuffer ? buffers_.has(region) : regions_.contains(region.id);
}

void Coverage::noteExposure() { forgetSets(); }

RegionSetPtr Coverage::setOf(std::vector<RegionPtr> regions, std::vector<RegionPtr> unwritten) {
  for (std::vector<RegionPtr>* list : {&regions, &unwritten}) {
    std::erase_if(*list, [&](const RegionPtr& region) { return !has(*region); });
    std::ranges::sort(*list, {}, idOf);
    list->erase(std::unique(list->begin(), list->end()), list->end());
  }
  std::erase_if(unwritten,
                [&](const RegionPtr& region) { return std::ranges::binary_search(regions, region->id, {}, idOf); });
  if (regions.empty() && unwritten.empty()) {
    return nullptr;
  }
  if (sets_.size() >= kMaxRememberedSets) {
    sets_.clear();
  }
  RegionSetPtr& known = sets_[mixHash(hashOf(regions), hashOf(unwritten))];
  if (!known) {
    RegionSet set{.id = journal_.newId<SetId>()};
    std::ranges::merge(regions, unwritten, std::back_inserter(set.regions), {}, idOf, idOf);
    set.changesWithoutCalls = std::ranges::any_of(set.regions, &Region::changesWithoutCalls);
    set.hasExposed = std::ranges::any_of(set.regions, &Region::exposed);
    set.hasDigests = std::ranges::any_of(set.regions, &Region::isDigest);
    JsonWriter entity = newEntity("set");
    entity.field("id", set.id).values("regions", idsOf(set.regions));
    journal_.writeEntity(unwritten.empty() ? entity : entity.values("unwritten", idsOf(unwritten)));
    known = std::make_shared<const RegionSet>(std::move(set));
  }
  return known;
}

RegionSetPtr Coverage::setOf(RegionSetPtr symbols, BufferReading reading) {
  if (reading.isEmpty()) {
    return symbols;
  }
  if (symbols) {
    reading.written.insert(reading.written.end(), symbols->regions.begin(), symbols->regions.end());
  }
  return setOf(std::move(reading.written), std::move(reading.unwritten));
}

template <typename Choose>
const RegionSetPtr& Coverage::cached(CachedSet& cache, Choose choose) {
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
  BufferReading all;
  buffers_.appendAll(all.written);
  return setOf(allSymbols(), std::move(all));
}

const RegionSetPtr& Coverage::allSymbols() {
  return cached(allSymbols_, [&] {
    std::vector<RegionPtr> all;
    for (const auto& [id, region] : regions_) {
      all.push_back(region);
    }
    return all;
  });
}

const RegionSetPtr& Coverage::regionsNear(Module* module) {
  return cached(module != nullptr ? module->all : exposed_, [&] { return exposedAnd(module, true); });
}

const RegionSetPtr& Coverage::writableBy(Module* module) {
  return cached(module != nullptr ? module->writable : exposed_, [&] { return exposedAnd(module, false); });
}

RegionSetPtr Coverage::writableBy(Module* module, const Reach& reach) {
  BufferReading buffers;
  for (const RegionPtr& buffer : reach.written) {
    buffers.written.insert(buffers.written.end(), {buffer, buffer->digest});
  }
  return setOf(writableBy(module), std::move(buffers));
}

BufferCoverage::IsBusy Coverage::busyTest() const {
  return [this](StreamId stream) { return busyStreams_.contains(stream); };
}

bool Coverage::busyOnlyOn(StreamId stream) const {
  return busyStreams_.empty() || (busyStreams_.size() == 1 && busyStreams_.begin()->first == stream);
}

void Coverage::markBusy(StreamId stream) {
  if (busyStreams_.size() >= kMaxBusyStreams) {
    busyStreams_.erase(busyStreams_.begin());
  }
  busyStreams_[stream] = serial_;
}

bool Coverage::hasUnseenWritesFor(StreamId stream) const {
  return !unseenWrites_.empty() && !streamsThatLooked_.contains(stream);
}

bool Coverage::needsCheckpoint() const {
  const auto changesWithoutCalls = [](const auto& entry) { return entry.second->changesWithoutCalls(); };
  return !isEmpty() && (hasUnread_ || serial_ != checkpointSerial_ ||
                        std::ranges::any_of(regions_, changesWithoutCalls) || buffers_.anyChangesWithoutCalls());
}

// For a snapshot that is about to be queued on the stream.
RegionSetPtr Coverage::withUnseenWrites(RegionSetPtr set, StreamId stream) {
  if (!hasUnseenWritesFor(stream)) {
    return set;
  }
  std::vector<RegionPtr> missing;
  std::erase_if(unseenWrites_, [&](const auto& write) {
    if (const RegionPtr& region = regions_.at(write.first); !set || !set->contains(*region)) {
      missing.push_back(region);
    }
    return write.second == stream || !busyStreams_.contains(write.second);
  });
  streamsThatLooked_.insert(stream);
  if (set && !missing.empty()) {
    missing.insert(missing.end(), set->regions.begin(), set->regions.end());
  }
  return missing.empty() ? set : setOf(std::move(missing));
}

Plan Coverage::begin(StreamId stream) {
  chain_ = {};
  return {.stream = stream, .serial = ++serial_, .alone = openPlans_++ == 0};
}

RegionSetPtr Coverage::chooseSymbols(Module* module, StreamId stream, bool coverAll) {
  // With other streams busy, a narrow set keeps their modules' values exact.
  const bool allIsCheap = totalBytes_ <= kSmallBytes && regions_.size() <= kSmallCount && busyOnlyOn(stream);
  coverAll |= hasUnread_ || allIsCheap;
  if (coverAll) {
    hasUnread_ = false;
    launchesUnverified_ = 0;
  }
  return withUnseenWrites(coverAll ? allSymbols() : regionsNear(module), stream);
}

Plan Coverage::planSnapshots(RegionSetPtr symbols, BufferReading buffers, StreamId stream) {
  const bool isThorough = buffers.isThorough;
  const Chain chain = std::move(chain_);
  const bool mayChain = !buffers.followsUnseenWrite && chain.op != OpId::None && chain.stream == stream &&
                        (!symbols || chain.set->contains(*symbols));
  RegionSetPtr set = setOf(std::move(symbols), std::move(buffers));
  Plan plan = begin(stream);
  if (!set) {
    return plan;
  }
  const bool chained =
      mayChain && plan.alone && !set->changesWithoutCalls && (!isThorough || chain.set->contains(*set));
  plan.chainedTo = chained ? chain.op : OpId::None;
  plan.flags = op_flag::kSnapshotAfter | (chained ? 0 : op_flag::kSnapshotBefore);
  plan.set = std::move(set);
  markBusy(stream);
  return plan;
}

Plan Coverage::planLaunch(Module* module, StreamId stream, bool selected, bool isKernelsFirst, const Reach& reach) {
  if (isEmpty()) {
    return begin(stream);
  }
  if (!selected) {
    Plan plan = begin(stream);
    if ((plan.set = writableBy(module, reach))) {
      plan.flags = op_flag::kUnobserved;
      markBusy(stream);
    }
    return plan;
  }
  BufferReading buffers = buffers_.forLaunch(reach, stream, busyOnlyOn(stream), busyTest());
  const bool writesSymbols = writableBy(module) != nullptr;
  const bool verify = !writesSymbols && (hasUnread_ || ++launchesUnverified_ >= kVerifyEvery);
  const bool readsSymbols =
      writesSymbols || verify || hasUnseenWritesFor(stream) || (isKernelsFirst && regionsNear(module));
  return planSnapshots(readsSymbols ? chooseSymbols(module, stream, verify) : nullptr, std::move(buffers), stream);
}

Plan Coverage::planWrite(const RegionPtr& region, StreamId stream) {
  if (!region->isBuffer) {
    return planSnapshots(has(*region) ? chooseSymbols(region->module.lock().get(), stream, false) : nullptr, {},
                         stream);
  }
  BufferReading buffer{.isThorough = true};
  buffers_.appendRegionsOf(region, buffer.written);
  return planSnapshots(nullptr, std::move(buffer), stream);
}

Plan Coverage::planCheckpoint(StreamId stream) {
  std::vector<RegionPtr> regions;
  if (const RegionSetPtr symbols = chooseSymbols(nullptr, stream, true)) {
    regions = symbols->regions;
  }
  buffers_.appendAll(regions);
  buffers_.takeUnseenWrites(stream, busyTest());
  Plan plan = planCheckpoint(stream, std::move(regions));
  checkpointSerial_ = plan.serial;
  return plan;
}

Plan Coverage::planCheckpoint(StreamId stream, std::vector<RegionPtr> regions) {
  Plan plan = begin(stream);
  if ((plan.set = setOf(std::move(regions)))) {
    plan.flags = op_flag::kSnapshotAfter;
    markBusy(stream);
  }
  return plan;
}

// Beside another stream's work, a sweep would show that work's half-written output and confirm nothing.
std::vector<RegionPtr> Coverage::takeSweep(StreamId stream) {
  return busyOnlyOn(stream) ? buffers_.takeSweep() : std::vector<RegionPtr>();
}

std::vector<RegionPtr> Coverage::takeUnseenBuffers(StreamId stream) {
  return buffers_.takeUnseenWrites(stream, busyTest());
}

std::vector<RegionPtr> Coverage::takeLastReading(const RegionPtr& buffer) {
  std::vector<RegionPtr> regions;
  buffers_.appendRegionsOf(buffer, regions);
  const bool isFresh = chain_.set && chain_.set->contains(*buffer->digest) && !buffer->changesWithoutCalls();
  return regions.empty() || isFresh || !buffers_.affordsReadings(*buffer, 1) ? std::vector<RegionPtr>() : regions;
}

void Coverage::finish(const Plan& plan, OpId snapshotted) {
  --openPlans_;
  if (snapshotted != OpId::None && plan.alone && plan.serial == serial_) {
    chain_ = {snapshotted, plan.stream, plan.set};
  }
}

void Coverage::noteUnplannedWork(StreamId stream) {
  finish(begin(stream), OpId::None);
  if (!isEmpty()) {
    markBusy(stream);
  }
}

void Coverage::noteUnseenWrite(const RegionPtr& region, StreamId stream) {
  if (!has(*region)) {
    return;
  }
  noteUnplannedWork(stream);
  if (region->isBuffer) {
    buffers_.noteUnseenWrite(region, stream);
  } else {
    unseenWrites_.emplace(region->id, stream);
    streamsThatLooked_.clear();
  }
}

void Coverage::noteUnknownWork() {
  noteUnplannedWork(StreamId::None);
  hasUnread_ = true;
}

void Coverage::noteOrdering() {
  streamsThatLooked_.clear();
  hasUnread_ |= busyStreams_.contains(StreamId::None);
  // Exposed memory can also be written by another GPU or process.
  if (chain_.op != OpId::None && (chain_.set->hasExposed || !busyOnlyOn(chain_.stream))) {
    chain_ = {};
  }
}

void Coverage::noteStreamDone(StreamId stream, std::uint64_t serialBeforeWait) {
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
