#include "agent/snapshot/device_heap.h"

#include <utility>

#include "agent/host/clock.h"

namespace symscope::agent {
namespace {

// The driver takes this as the highest priority that it has.
constexpr int kHighestPriority = -100;
constexpr std::chrono::seconds kWriteLimit{2};

} // namespace

DeviceHeap::DeviceHeap(CUdevice device) {
  require(driver.streamCreateWithPriority(&stream_, CU_STREAM_NON_BLOCKING, kHighestPriority), "Creating a stream");
  require(driver.eventCreate(&written_, CU_EVENT_DISABLE_TIMING), "Creating an event");
  CUmemPoolProps properties{};
  properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  properties.location.id = device;
  if (driver.memPoolCreate(&pool_, &properties) != CUDA_SUCCESS) {
    pool_ = nullptr;
  }
}

void DeviceHeap::noteWrite() {
  driver.eventRecord(written_, stream_);
  ++writes_;
}

std::uint64_t DeviceHeap::allocateZeroed(std::uint64_t sizeBytes) {
  const std::uint64_t words = (sizeBytes + 3) / 4;
  CUdeviceptr address = 0;
  const CUresult result = pool_ != nullptr ? driver.memAllocFromPoolAsync(&address, words * 4, pool_, stream_)
                                           : driver.memAlloc(&address, words * 4);
  if (result != CUDA_SUCCESS || driver.memsetD32Async(address, 0, words, stream_) != CUDA_SUCCESS) {
    return 0;
  }
  noteWrite();
  const std::lock_guard guard(lock_);
  live_.insert(address);
  return address;
}

void DeviceHeap::release(std::uint64_t address, CUstream after) {
  // Without a pool, freeing would wait for the whole context.
  if (pool_ == nullptr) {
    return;
  }
  {
    const std::lock_guard guard(lock_);
    live_.erase(address);
  }
  if (after != nullptr) {
    orderAfterWrites(after);
  }
  driver.memFreeAsync(address, after != nullptr ? after : stream_);
}

void DeviceHeap::writeWord(std::uint64_t address, std::uint32_t value) {
  driver.memsetD32Async(address, value, 1, stream_);
  noteWrite();
}

void DeviceHeap::orderAfterWrites(CUstream stream) {
  const std::uint64_t writes = writes_;
  if (writes == writesSeenDone_) {
    return;
  }
  const RelaxedCapture relaxed;
  if (driver.eventQuery(written_) == CUDA_SUCCESS) {
    writesSeenDone_ = writes;
  } else {
    driver.streamWaitEvent(stream, written_, 0);
  }
}

bool DeviceHeap::waitForWrites() {
  return waitUntil(kWriteLimit, [&] { return driver.eventQuery(written_) != CUDA_ERROR_NOT_READY; });
}

void DeviceHeap::releaseEverything(bool contextLives) {
  std::set<std::uint64_t> live;
  {
    const std::lock_guard guard(lock_);
    live.swap(live_);
  }
  if (contextLives || pool_ != nullptr) {
    for (const std::uint64_t address : live) {
      driver.memFree(address);
    }
  }
  if (pool_ != nullptr) {
    driver.memPoolDestroy(std::exchange(pool_, nullptr));
  }
  if (contextLives) {
    driver.eventDestroy(written_);
    driver.streamDestroy(stream_);
  }
}

} // namespace symscope::agent
