#include "agent/gpu/activity.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>

#include "agent/base/clock.h"
#include "agent/cuda/cupti_library.h"
#include "agent/snapshot/kernel_abi.h"
#include "agent/state/cubin_summary.h"

namespace symscope::agent::activity {
namespace {

// CUPTI hands a buffer back only when all its records are complete, so small ones come sooner.
constexpr std::size_t kBufferBytes = 512 << 10;
constexpr std::size_t kSmallContextBufferBytes = 64 << 10;
// As much room in all as CUPTI's own limit gives its large buffers.
constexpr std::size_t kMaxSmallContextBuffers = 12'000;

// The second is for copies that go straight from one GPU to another.
constexpr std::array kTransferKinds{CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMCPY2,
                                    CUPTI_ACTIVITY_KIND_MEMSET};

std::atomic<Receiver> theReceiver = nullptr;

// Later versions of these records only add fields at the end.
std::optional<Activity> readActivity(const CUpti_Activity& record) {
  const auto read = [](OpKind kind, const auto& fields, std::string_view name = {}) {
    const std::size_t nameHash = fields.graphNodeId != 0 ? hashOfName(name) : 0;
    return Activity{kind, fields.correlationId, fields.graphNodeId, nameHash, fields.start, fields.end};
  };
  switch (record.kind) {
  case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL: {
    const auto& kernel = reinterpret_cast<const CUpti_ActivityKernel9&>(record);
    const std::string_view name = kernel.name != nullptr ? kernel.name : "";
    return name.starts_with(kKernelPrefix) ? std::nullopt : std::optional(read(OpKind::Launch, kernel, name));
  }
  case CUPTI_ACTIVITY_KIND_MEMCPY:
    return read(OpKind::Copy, reinterpret_cast<const CUpti_ActivityMemcpy5&>(record));
  case CUPTI_ACTIVITY_KIND_MEMCPY2:
    return read(OpKind::Copy, reinterpret_cast<const CUpti_ActivityMemcpyPtoP4&>(record));
  case CUPTI_ACTIVITY_KIND_MEMSET:
    return read(OpKind::Memset, reinterpret_cast<const CUpti_ActivityMemset4&>(record));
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
  std::vector<Activity> activities;
  for (CUpti_Activity* record = nullptr; cupti.activityGetNextRecord(buffer, validBytes, &record) == CUPTI_SUCCESS;) {
    // After a fault the times read 0.
    if (const auto activity = readActivity(*record);
        activity && activity->startNs != 0 && activity->endNs >= activity->startNs) {
      activities.push_back(*activity);
    }
  }
  std::size_t dropped = 0;
  cupti.activityGetNumDroppedRecords(context, stream, &dropped);
  theReceiver.load()(activities, dropped != 0);
}

void setAttribute(CUpti_ActivityAttribute attribute, std::size_t value) {
  std::size_t sizeBytes = sizeof value;
  cupti.activitySetAttribute(attribute, &sizeBytes, &value);
}

} // namespace

bool start(Receiver receiver) {
  theReceiver = receiver;
  const bool started = cupti.activityRegisterTimestampCallback(monotonicNs) == CUPTI_SUCCESS &&
                       cupti.activityRegisterCallbacks(provideBuffer, takeBuffer) == CUPTI_SUCCESS &&
                       cupti.activityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) == CUPTI_SUCCESS;
  if (started) {
    std::ranges::for_each(kTransferKinds, cupti.activityEnable);
  }
  return started;
}

void stop() {
  cupti.activityDisable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
  std::ranges::for_each(kTransferKinds, cupti.activityDisable);
}

void flush(bool force) { cupti.activityFlushAll(force ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0); }

void economiseOnContexts() {
  setAttribute(CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_SIZE, kSmallContextBufferBytes);
  setAttribute(CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_PRE_ALLOCATE_VALUE, 1);
  setAttribute(CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_POOL_LIMIT, kMaxSmallContextBuffers);
}

} // namespace symscope::agent::activity
