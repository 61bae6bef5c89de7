#include "agent/host/stand_ins.h"

#include <algorithm>

#include "agent/host/host_memory.h"

namespace symscope::agent {
namespace {

constexpr std::size_t kMaxWatched = 4096;
constexpr std::size_t kReportedBytes = 256;
constexpr int kMaxReports = 8;
// Bounds the cost in a program with a great many kernels and symbols. A read counts as at least a page.
constexpr std::uint64_t kLaunchBudgetBytes = std::uint64_t{128} << 20;
constexpr std::uint64_t kPageBytes = 4096;

} // namespace

void StandIns::findAll(std::uint64_t codeAddress, std::span<const NamedRegion> symbols) {
  const std::unique_ptr<StandInFile> file = symbols.empty() ? nullptr : StandInFile::around(codeAddress);
  try {
    for (const auto& [region, elfName] : symbols.first(file ? std::min(symbols.size(), kMaxWatched) : 0)) {
      // The host reaches a managed symbol itself.
      if (auto place = region->managed ? std::nullopt : file->find(codeAddress, elfName)) {
        add(region, std::move(*place));
      }
    }
  } catch (const binary::FormatError&) {
    return; // A damaged symbol table only leaves less to check.
  }
}

void StandIns::learnGiven(const RegionPtr& region) {
  if (givenToRuntime == 0 || !region || region->managed || region->module.expired()) {
    return;
  }
  {
    const std::lock_guard guard(lock_);
    if (!knownRegions_.insert(region->id).second) {
      return;
    }
  }
  try {
    if (const std::unique_ptr<StandInFile> file = StandInFile::around(givenToRuntime)) {
      add(region, file->placeAt(givenToRuntime, region->sizeBytes));
    }
  } catch (const binary::FormatError&) {
    return;
  }
}

void StandIns::add(const RegionPtr& region, StandInPlace place) {
  const std::lock_guard guard(lock_);
  knownRegions_.insert(region->id);
  journal_.writeEntity(Json::entity("standIn")
                           .set("symbol", region->id)
                           .set("address", Address{place.address})
                           .set("sizeBytes", place.sizeBytes)
                           .set("readOnly", place.readOnly));
  startsByEnd_[place.address + place.sizeBytes] = place.address;
  std::erase_if(watched_, [](const Watched& watched) { return watched.region->retired.load(); });
  if (!place.readOnly && watched_.size() < kMaxWatched) {
    watched_.push_back({region, std::move(place)});
  }
}

bool StandIns::holds(std::uint64_t address) const {
  const std::lock_guard guard(lock_);
  const auto found = startsByEnd_.upper_bound(address);
  return found != startsByEnd_.end() && found->second <= address;
}

void StandIns::look(const Module* module) {
  const std::lock_guard guard(lock_);
  for (Watched& watched : watched_) {
    if (module != nullptr && bytesLookedAt_ > kLaunchBudgetBytes) {
      return;
    }
    // Once its library is unloaded, the address may be something else's.
    if (watched.region->retired || watched.reports == kMaxReports ||
        (module != nullptr && watched.region->module.lock().get() != module)) {
      continue;
    }
    const std::uint64_t sizeBytes = std::min(watched.place.sizeBytes, StandInFile::kMaxWatchedBytes);
    bytesLookedAt_ += std::max(sizeBytes, kPageBytes);
    report(watched, peekBytes(watched.place.address, sizeBytes));
  }
}

void StandIns::report(Watched& watched, std::string_view bytes) {
  std::string initial = watched.place.initialBytes;
  initial.resize(bytes.size());
  const auto firstChange = static_cast<std::size_t>(std::ranges::mismatch(bytes, initial).in1 - bytes.begin());
  if (firstChange == bytes.size()) {
    return;
  }
  // Whole values, whatever their type.
  const std::size_t offset = firstChange & ~std::size_t{15};
  const std::string_view seen = bytes.substr(offset, kReportedBytes);
  if (seen == watched.lastSeen) {
    return;
  }
  watched.lastSeen = seen;
  ++watched.reports;
  journal_.writeEntity(Json::entity("standInBytes")
                           .set("symbol", watched.region->id)
                           .set("offsetBytes", offset)
                           .set("bytes", hexOfBytes(seen))
                           .set("initialBytes", hexOfBytes(std::string_view(initial).substr(offset, seen.size()))));
}

} // namespace symscope::agent
