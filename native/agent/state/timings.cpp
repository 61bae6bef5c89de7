#include "agent/state/timings.h"

#include <algorithm>
#include <cstdlib>

#include "agent/agent.h"
#include "agent/cuda/cupti_library.h"
#include "agent/host/clock.h"

namespace symscope::agent {
namespace {

// CUPTI hands a buffer back only when all its records are complete, so small ones come sooner.
constexpr std::size_t kBufferBytes = 512 << 10;
// Failed calls and empty copies never get a timing.
constexpr std::size_t kMaxExpected = 1 << 20;

std::optional<std::uint32_t> claimNode(ReplayNodes& nodes, const Activity& activity) {
  if (const auto known = nodes.indexes->find(activity.graphNode); known != nodes.indexes->end()) {
    return known->second;
  }
  const auto child = std::ranges::find_if(nodes.children, [&](const ChildNode& node) {
    return node.kind == activity.kind && node.nameHash == activity.nameHash;
  });
  if (child == nodes.children.end()) {
    return std::nullopt;
  }
  const std::uint32_t index = child->index;
  nodes.children.erase(child);
  return index;
}

// Later versions of these records only add fields at the end.
std::optional<Activity> readActivity(const CUpti_Activity& record) {
  const auto read = [](wire::OpKind kind, const auto& fields, std::string_view name = {}) {
    const std::size_t nameHash = fields.graphNodeId != 0 ? std::hash<std::string_view>{}(name) : 0;
    return Activity{kind, fields.correlationId, fields.graphNodeId, nameHash, fields.start, fields.end};
  };
  switch (record.kind) {
  case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL: {
    const auto& kernel = reinterpret_cast<const CUpti_ActivityKernel9&>(record);
    const std::string_view name = kernel.name != nullptr ? kernel.name : "";
    return name.starts_with(kKernelPrefix) ? std::nullopt : std::optional(read(wire::OpKind::Launch, kernel, name));
  }
  case CUPTI_ACTIVITY_KIND_MEMCPY:
    return read(wire::OpKind::Copy, reinterpret_cast<const CUpti_ActivityMemcpy5&>(record));
  case CUPTI_ACTIVITY_KIND_MEMSET:
    return read(wire::OpKind::Memset, reinterpret_cast<const CUpti_ActivityMemset4&>(record));
  default:
    return std::nullopt;
  }
}

void CUPTIAPI provideBuffer(std::uint8_t** buffer, std::size_t* sizeBytes, std::size_t* maxRecords) {
  *buffer = static_cast<std::uint8_t*>(std::malloc(kBufferBytes));
  *sizeBytes = *buffer != nullptr ? kBufferBytes : 0;
  *maxRecords = 0;
}

void CUPTIAPI takeBuffer(CUcontext context, std::uint32_t stream, std::uint8_t* buffer, std::size_t,
                         std::size_t validBytes) {
  const std::unique_ptr<std::uint8_t, void (*)(void*)> owner(buffer, std::free);
  const Visit visit;
  if (!visit || !agent().recording) {
    return;
  }
  Agent& self = agent();
  std::vector<Activity> activities;
  for (CUpti_Activity* record = nullptr; cupti.activityGetNextRecord(buffer, validBytes, &record) == CUPTI_SUCCESS;) {
    // After a fault the times read 0.
    if (const auto activity = readActivity(*record);
        activity && activity->startNs != 0 && activity->endNs >= activity->startNs) {
      activities.push_back(*activity);
    }
  }
  std::size_t dropped = 0;
  if (cupti.activityGetNumDroppedRecords(context, stream, &dropped) == CUPTI_SUCCESS && dropped != 0) {
    self.notify("timingsDropped", "CUPTI dropped timings, so some launches have no duration.");
  }

  const std::vector<wire::Timing> timings = self.timings.match(activities);
  const std::lock_guard guard(self.lock);
  self.journal.writeTimings(timings);
}

} // namespace

void Timings::enqueue(Expected expected) {
  // CUPTI is delivering nothing.
  if (queued_.size() >= kMaxExpected) {
    queued_.erase(queued_.begin(), queued_.begin() + kMaxExpected / 2);
  }
  queued_.push_back(std::move(expected));
}

void Timings::expect(std::uint32_t correlation, std::uint64_t op, wire::OpKind kind) {
  enqueue({correlation, 1, op, kind});
}

void Timings::expectGraph(std::uint32_t correlation, std::uint64_t firstOp, std::uint32_t count, ReplayNodes nodes) {
  enqueue({correlation, count, firstOp, wire::OpKind::GraphLaunch, std::make_unique<ReplayNodes>(std::move(nodes))});
}

void Timings::takeQueued() {
  {
    const std::lock_guard guard(agent().lock);
    queued_.swap(taken_);
  }
  for (Expected& expected : taken_) {
    if (expected_.size() >= kMaxExpected) {
      std::erase_if(expected_, [&](const auto& entry) { return entry.second.op + kMaxExpected / 2 < expected.op; });
    }
    const std::uint32_t correlation = expected.correlation;
    expected_.insert_or_assign(correlation, std::move(expected));
  }
  taken_.clear();
}

std::vector<wire::Timing> Timings::match(std::span<const Activity> activities) {
  const std::lock_guard guard(matchLock_);
  takeQueued();
  std::vector<wire::Timing> timings;
  timings.reserve(activities.size());
  for (const Activity& activity : activities) {
    if (const auto op = claim(activity)) {
      timings.push_back({*op, activity.startNs, activity.endNs - activity.startNs});
    }
  }
  return timings;
}

std::optional<std::uint64_t> Timings::claim(const Activity& activity) {
  const auto found = expected_.find(activity.correlation);
  if (found == expected_.end()) {
    return std::nullopt;
  }
  Expected& expected = found->second;
  std::uint64_t op = expected.op;
  if (expected.nodes && expected.nodes->indexes) {
    const std::optional<std::uint32_t> node = claimNode(*expected.nodes, activity);
    if (!node) {
      return std::nullopt;
    }
    op += *node;
  } else if (expected.kind != activity.kind) {
    return std::nullopt;
  }
  if (--expected.remaining == 0) {
    expected_.erase(found);
  }
  return op;
}

void startTimings() {
  const bool started = cupti.activityRegisterTimestampCallback(monotonicNs) == CUPTI_SUCCESS &&
                       cupti.activityRegisterCallbacks(provideBuffer, takeBuffer) == CUPTI_SUCCESS &&
                       cupti.activityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) == CUPTI_SUCCESS;
  if (!started) {
    agent().notify("noTimings", "CUPTI refused to time kernels, so launches have no duration.");
    return;
  }
  cupti.activityEnable(CUPTI_ACTIVITY_KIND_MEMCPY);
  cupti.activityEnable(CUPTI_ACTIVITY_KIND_MEMSET);
}

void stopTimings() {
  for (const CUpti_ActivityKind kind :
       {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMSET}) {
    cupti.activityDisable(kind);
  }
}

void flushTimings(bool force) { cupti.activityFlushAll(force ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0); }

} // namespace symscope::agent
