#include "agent/gpu/context_lookup.h"

#include "agent/cuda/cupti_library.h"
#include "agent/snapshot/snapshotter.h"

namespace symscope::agent {
namespace {

JsonWriter describeContext(const Context& context, ProcessId process) {
  const auto attribute = [&](CUdevice_attribute which) { return deviceAttribute(context.device, which); };
  std::array<char, 256> name{};
  driver.deviceGetName(name.data(), name.size() - 1, context.device);
  return newEntity("context")
      .field("id", context.id)
      .field("process", process)
      .field("device", context.device)
      .field("deviceName", name.data())
      .field("sm", smOf(context.device))
      .field("smCount", attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT))
      .field("maxThreadsPerSm", attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR))
      .field("maxBlocksPerSm", attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR))
      .field("registersPerSm", attribute(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR))
      .field("sharedBytesPerSm", attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR))
      .field("reservedSharedBytesPerBlock", attribute(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK))
      .field("pageableAccess", attribute(CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS) != 0);
}

// In bytes a nanosecond. The clock is in kHz, and the bus carries its width in bits twice a cycle.
double memorySpeedOf(CUdevice device) {
  return 2e-6 * deviceAttribute(device, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE) *
         deviceAttribute(device, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH) / 8;
}

// Null unless the handle is a green context's. That holds its primary context, so the release here is not the last.
CUcontext primaryOfGreen(CUcontext handle) {
  const ContextScope scope(handle);
  CUgreenCtx green = nullptr;
  CUdevice device = 0;
  CUcontext primary = nullptr;
  if (driver.streamGetGreenCtx(CU_STREAM_LEGACY, &green) == CUDA_SUCCESS && green != nullptr &&
      driver.ctxGetDevice(&device) == CUDA_SUCCESS && driver.primaryCtxRetain(&primary, device) == CUDA_SUCCESS) {
    driver.primaryCtxRelease(device);
  }
  return primary != handle ? primary : nullptr;
}

std::string describeOldGpu(int sm) {
  // CUPTI's versions take this form from 13 on, which dropped the same GPUs.
  constexpr std::uint32_t kFirstVersionOf13 = 130'000;
  const std::string problem = "The GPU is sm_" + std::to_string(sm) + ", and values need sm_" +
                              std::to_string(DeviceLimits::kOldestSm) + " (Turing) or later.";
  return cupti.version < kFirstVersionOf13
             ? problem
             : problem + " CUPTI 13 does not time it either: for timings, put a libcupti.so.12 in LD_PRELOAD.";
}

Sms smsOf(CUdevice device) {
  const auto attribute = [device](CUdevice_attribute which) {
    return static_cast<std::uint32_t>(deviceAttribute(device, which));
  };
  return {.count = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
          .blocksInEach = attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR),
          .warpsInEach = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR) / 32,
          .registersInEach = attribute(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR),
          .sharedBytesInEach = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
          .reservedSharedBytes = attribute(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK)};
}

} // namespace

Context* ContextLookup::find(CUcontext handle) {
  const auto lock = recording_.lock();
  return tables_.contexts.find(handle);
}

std::vector<Context*> ContextLookup::live() {
  const auto lock = recording_.lock();
  return tables_.contexts.live();
}

Context* ContextLookup::of(CUcontext handle) {
  if (handle == nullptr) {
    return nullptr;
  }
  if (Context* known = find(handle)) {
    return known;
  }
  const auto setup = setupLock_.take();
  if (Context* known = find(handle); known != nullptr || !setup) {
    return known;
  }
  const RelaxedCapture relaxed;
  CUcontext primaryHandle = primaryOfGreen(handle);
  if (primaryHandle == nullptr) {
    return setUp(handle);
  }
  Context* primary = of(primaryHandle);
  if (primary != nullptr) {
    const auto lock = recording_.lock();
    tables_.contexts.addGreen(handle, *primary);
  }
  return primary;
}

Context* ContextLookup::setUp(CUcontext handle) {
  const bool takesSnapshots = !recording_.settings().timingsOnly;
  if (!recording_.isOn() || (recording_.isAttached() && takesSnapshots && !earlierWork_.await(handle))) {
    return nullptr;
  }
  const ContextScope scope(handle);
  CUdevice device = 0;
  if (driver.ctxGetDevice(&device) != CUDA_SUCCESS) {
    return nullptr;
  }
  releaseEnded();
  auto context = std::make_unique<Context>(handle, device, recording_.journal());
  const JsonWriter entity = describeContext(*context, recording_.process());
  {
    const auto lock = recording_.lock();
    recording_.journal().writeEntity(entity);
  }
  if (takesSnapshots) {
    startSnapshots(*context);
  }
  const auto lock = recording_.lock();
  Context& added = tables_.contexts.add(std::move(context));
  if (tables_.contexts.live().size() > 1) {
    std::vector<Allocation*> usableByAll = tables_.allocations.all();
    std::erase_if(usableByAll, [](const Allocation* allocation) { return !allocation->belongsToDevice(); });
    tables_.share(usableByAll);
  }
  return &added;
}

// This happens before the context's first kernel: later, loading could wait on one that spins.
void ContextLookup::startSnapshots(Context& context) {
  try {
    const Settings& settings = recording_.settings();
    const DeviceLimits limits = DeviceLimits::of(context.device);
    if (limits.sm < DeviceLimits::kOldestSm) {
      recording_.notify("noSnapshots", describeOldGpu(limits.sm));
      return;
    }
    const WaitLimits waits = WaitLimits::of(settings.ringWaitMs(), limits.hasWatchdog);
    context.snapshotter = std::make_shared<Snapshotter>(context.device, limits, waits, !settings.asksForBytes());
    context.locksManagedMemory = limits.locksManagedMemory;
    context.sms = smsOf(context.device);
    tellOfLimits(*context.snapshotter, waits.ringWaitMs);
    if (const double bytesPerNs = memorySpeedOf(context.device); bytesPerNs > 0) {
      context.coverage.buffers().setSpeed(bytesPerNs);
    }
    wire::sendMessage(recording_.socket(), wire::MessageType::DeviceRing, numberOf(context.id), {},
                      context.snapshotter->ring().fd());
  } catch (const std::exception& error) {
    recording_.notify("noSnapshots", std::string(error.what()) + ", so this context has timings but no values.");
  }
}

void ContextLookup::tellOfLimits(Snapshotter& snapshotter, std::uint64_t ringWaitMs) {
  if (const std::string& cause = snapshotter.ring().whyRelayed(); !cause.empty()) {
    recording_.notify("ringRelayed", "The driver cannot pin Symscope's shared memory (" + cause +
                                         "), so a thread in the program copies the values across. If the program "
                                         "crashes, those since its last wait for the GPU may be lost.");
  }
  const std::uint64_t askedMs = recording_.settings().askedRingWaitMs;
  if (askedMs != ringWaitMs && askedMs != Settings::kNotGiven) {
    recording_.notify("ringWaitCut", "A display watchdog ends long kernels on this GPU, so --ring-wait is cut to " +
                                         std::to_string(ringWaitMs) + " ms.");
  }
}

void ContextLookup::catchUpRings() {
  for (const Context* context : live()) {
    if (context->snapshotter) {
      context->snapshotter->ring().catchUp();
    }
  }
}

void ContextLookup::endRelays() {
  for (const Context* context : live()) {
    if (context->snapshotter) {
      context->snapshotter->ring().endRelay();
    }
  }
}

void ContextLookup::releaseEnded() {
  const auto setup = setupLock_.take();
  if (!setup) {
    return;
  }
  {
    const auto lock = recording_.lock();
    std::ranges::copy(tables_.contexts.takeEnded(), std::back_inserter(unreleased_));
  }
  const RelaxedCapture relaxed;
  std::erase_if(unreleased_, [](const Context* context) {
    if (context->snapshotter) {
      context->snapshotter->releaseEverything(false);
    }
    return !context->snapshotter || context->snapshotter->heap().isReleased();
  });
}

} // namespace symscope::agent
