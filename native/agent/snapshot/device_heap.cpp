#include "agent/snapshot/device_heap.h"

#include <algorithm>
#include <array>
#include <utility>

#include "agent/base/clock.h"
#include "agent/snapshot/kernel_abi.h"

namespace symscope::agent {
namespace {

// The driver takes this as the highest priority that it has.
constexpr int kHighestPriority = -100;
// A reader may be waiting for room in the ring.
constexpr std::chrono::seconds kWordLimit{3};
constexpr std::chrono::milliseconds kTrimLimit{200};
constexpr std::uint64_t kWordPageBytes = 64 << 10;
constexpr std::size_t kWordsClearedTogether = 32;

bool finishes(CUstream stream, std::chrono::milliseconds limit) {
  return waitUntil(limit, [&] { return driver.streamQuery(stream) != CUDA_ERROR_NOT_READY; });
}

} // namespace

DeviceHeap::DeviceHeap(CUdevice device) {
  for (CUstream* stream : {&zeroingStream_, &wordStream_}) {
    require(driver.streamCreateWithPriority(stream, CU_STREAM_NON_BLOCKING, kHighestPriority), "Creating a stream");
  }
  require(driver.eventCreate(&zeroed_, CU_EVENT_DISABLE_TIMING), "Creating an event");
  CUmemPoolProps properties{};
  properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  properties.location.id = device;
  if (driver.memPoolCreate(&pool_, &properties) != CUDA_SUCCESS) {
    pool_ = nullptr;
    return;
  }
  // To use a block again, the pool would otherwise make our streams wait for the program's stream that frees it.
  int isAllowed = 0;
  driver.memPoolSetAttribute(pool_, CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES, &isAllowed);
}

std::uint64_t DeviceHeap::allocate(std::uint64_t sizeBytes) {
  const std::uint64_t words = (sizeBytes + 3) / 4;
  CUdeviceptr address = 0;
  if (isReleased_ || (pool_ != nullptr ? driver.memAllocFromPoolAsync(&address, words * 4, pool_, zeroingStream_)
                                       : driver.memAlloc(&address, words * 4)) != CUDA_SUCCESS) {
    return 0;
  }
  const std::lock_guard guard(lock_);
  liveBytes_ += sizes_[address] = words * 4;
  return address;
}

bool DeviceHeap::copyZeros(std::uint64_t address, std::uint64_t sizeBytes) {
  // The driver takes a copy of up to this size with the call, and does not wait for the stream.
  static std::array<std::byte, 64 << 10> zeros;
  for (std::uint64_t offset = 0; offset < sizeBytes; offset += zeros.size()) {
    const std::size_t count = std::min<std::uint64_t>(zeros.size(), sizeBytes - offset);
    if (driver.memcpyHtoDAsync(address + offset, zeros.data(), count, zeroingStream_) != CUDA_SUCCESS) {
      return false;
    }
  }
  return true;
}

std::uint64_t DeviceHeap::allocateZeroed(std::uint64_t sizeBytes, Zeroing zeroing) {
  const std::uint64_t address = allocate(sizeBytes);
  const std::uint64_t words = (sizeBytes + 3) / 4;
  const auto zero = [&] {
    return zeroing == Zeroing::ByCopies ? copyZeros(address, words * 4)
                                        : driver.memsetD32Async(address, 0, words, zeroingStream_) == CUDA_SUCCESS;
  };
  if (address == 0 || !zero()) {
    return 0;
  }
  driver.eventRecord(zeroed_, zeroingStream_);
  ++writes_;
  return address;
}

// A stream cannot write or wait for a word in a pool's memory, so these come from pages of ordinary memory.
void DeviceHeap::addWordPage() {
  CUdeviceptr page = 0;
  if (isReleased_ || driver.memAlloc(&page, kWordPageBytes) != CUDA_SUCCESS) {
    return;
  }
  const std::lock_guard guard(lock_);
  wordPages_.push_back(page);
  for (std::uint64_t offset = 0; offset < kWordPageBytes; offset += 8) {
    spareWords_.push_back(page + offset);
  }
}

// The wait for the GPU costs more than all else that a new buffer needs, so several share one.
void DeviceHeap::clearSomeWords() {
  std::unique_lock guard(lock_);
  if (spareWords_.empty()) {
    guard.unlock();
    addWordPage();
    guard.lock();
  }
  const std::size_t keptCount = spareWords_.size() - std::min(spareWords_.size(), kWordsClearedTogether);
  const std::vector<std::uint64_t> taken(spareWords_.begin() + static_cast<std::ptrdiff_t>(keptCount),
                                         spareWords_.end());
  spareWords_.resize(keptCount);
  guard.unlock();
  const auto clear = [this](std::uint64_t address) {
    return driver.streamWriteValue32(wordStream_, address, 0, 0) == CUDA_SUCCESS &&
           driver.streamWriteValue32(wordStream_, address + 4, 0, 0) == CUDA_SUCCESS;
  };
  const bool areClear = !taken.empty() && std::ranges::all_of(taken, clear) && finishes(wordStream_, kWordLimit);
  guard.lock();
  std::ranges::copy(taken, std::back_inserter(areClear ? clearWords_ : spareWords_));
}

std::uint64_t DeviceHeap::allocateWords() {
  std::unique_lock guard(lock_);
  if (clearWords_.empty()) {
    guard.unlock();
    clearSomeWords();
    guard.lock();
  }
  if (clearWords_.empty()) {
    return 0;
  }
  const std::uint64_t address = clearWords_.back();
  clearWords_.pop_back();
  return address;
}

void DeviceHeap::releaseWords(std::uint64_t address) {
  if (const std::lock_guard guard(lock_); address != 0 && !isReleased_) {
    spareWords_.push_back(address);
  }
}

// Without a pool, freeing would wait for the whole context, so the block stays.
bool DeviceHeap::forget(std::uint64_t address) {
  const std::lock_guard guard(lock_);
  const auto found = sizes_.find(address);
  if (pool_ == nullptr || found == sizes_.end()) {
    return false;
  }
  liveBytes_ -= found->second;
  sizes_.erase(found);
  return true;
}

void DeviceHeap::release(std::uint64_t address) {
  if (forget(address)) {
    driver.memFreeAsync(address, zeroingStream_);
  }
}

bool DeviceHeap::releaseAfter(std::uint64_t address, CUstream stream) {
  if (!isZeroed()) {
    return false;
  }
  if (forget(address)) {
    driver.memFreeAsync(address, stream);
  }
  return true;
}

void DeviceHeap::trim() {
  // The pool takes a free as done only after a synchronising call.
  if (pool_ != nullptr && !isReleased_ && finishes(zeroingStream_, kTrimLimit)) {
    driver.streamSynchronize(zeroingStream_);
    driver.memPoolTrimTo(pool_, 0);
  }
}

bool DeviceHeap::writeWord(std::uint64_t address, std::uint32_t value) {
  return driver.streamWriteValue32(wordStream_, address, value, 0) == CUDA_SUCCESS && finishes(wordStream_, kWordLimit);
}

bool DeviceHeap::closeGuardOn(std::uint64_t guard, CUstream stream) {
  return driver.streamWriteValue32(stream, guard + offsetof(Guard, closed), 1, 0) == CUDA_SUCCESS &&
         driver.streamWaitValue32(stream, guard + offsetof(Guard, readers), 0, CU_STREAM_WAIT_VALUE_EQ) == CUDA_SUCCESS;
}

bool DeviceHeap::closeGuard(std::uint64_t guard) {
  return closeGuardOn(guard, wordStream_) && finishes(wordStream_, kWordLimit);
}

bool DeviceHeap::isZeroed() {
  const std::uint64_t writes = writes_;
  if (writes == writesSeenDone_) {
    return true;
  }
  const RelaxedCapture relaxed;
  const bool isDone = driver.eventQuery(zeroed_) == CUDA_SUCCESS;
  if (isDone) {
    writesSeenDone_ = writes;
  }
  return isDone;
}

void DeviceHeap::orderAfterWrites(CUstream stream) {
  if (!isZeroed()) {
    driver.streamWaitEvent(stream, zeroed_, 0);
  }
}

void DeviceHeap::releaseEverything(bool contextLives) {
  std::unique_lock guard(lock_);
  const std::map<std::uint64_t, std::uint64_t> live = std::exchange(sizes_, {});
  const std::vector<std::uint64_t> wordPages = std::exchange(wordPages_, {});
  spareWords_ = clearWords_ = {};
  guard.unlock();
  const bool wasReleased = isReleased_.exchange(true);
  if (contextLives && !wasReleased) {
    finishes(zeroingStream_, kTrimLimit);
  }
  for (const auto& [address, sizeBytes] : live) {
    // Without a pool, the memory went with the context.
    const CUresult result = contextLives || pool_ != nullptr ? driver.memFree(address) : CUDA_SUCCESS;
    // A context that has faulted frees nothing, but the next one can.
    if (contextLives ? result != CUDA_SUCCESS : result == CUDA_ERROR_INVALID_CONTEXT) {
      const std::lock_guard retryGuard(lock_);
      sizes_[address] = sizeBytes;
    } else {
      liveBytes_ -= sizeBytes;
    }
  }
  if (pool_ != nullptr && liveBytes_ == 0) {
    driver.memPoolDestroy(std::exchange(pool_, nullptr));
  }
  if (contextLives && !wasReleased) {
    std::ranges::for_each(wordPages, driver.memFree);
    driver.eventDestroy(zeroed_);
    driver.streamDestroy(zeroingStream_);
    driver.streamDestroy(wordStream_);
  }
}

} // namespace symscope::agent
