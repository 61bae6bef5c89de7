// Decides which regions get a shadow, so that the agent's memory is never why the program runs out.
#pragma once

#include "agent/gpu/retirement.h"
#include "agent/snapshot/device_heap.h"

namespace symscope::agent {

// Call these without the recording's lock.
class Shadows {
public:
  // Left free for what the program takes without saying how much: modules, graphs and the driver's own needs.
  static constexpr std::uint64_t kReserveBytes = std::uint64_t{256} << 20;

  Shadows(Recording& recording, Tables& tables, Retirement& retirement)
      : recording_(recording), tables_(tables), retirement_(retirement) {}

  // Gives the region its shadow, and a guard if it may have to leave early. False if the GPU cannot spare the memory.
  // Call with its context current, in relaxed capture mode.
  bool provide(Region& region);
  // Before the program takes that much of a GPU's memory. Gives shadows back, the largest first, until it fits.
  void makeRoom(int device, std::uint64_t sizeBytes);
  // For a call of the agent's that loads the program's code, whose size nothing tells beforehand.
  template <typename Load>
  CUresult retryWithRoom(int device, Load load) {
    const CUresult result = load();
    if (result != CUDA_ERROR_OUT_OF_MEMORY) {
      return result;
    }
    makeRoom(device, UINT64_MAX);
    return load();
  }
  [[nodiscard]] bool canGiveBack() const { return hasGrown_; }

  struct Usage {
    std::uint64_t agentBytes = 0;
    std::uint64_t freeBytes = 0;
  };
  // Of the context's GPU. The agent's share is rounded up, and counts what CUPTI and the snapshot kernel take.
  Usage usageOf(const Context& context);

private:
  static constexpr std::uint64_t kMaxUnaskedBytes = std::uint64_t{4} << 20;

  bool fits(std::uint64_t sizeBytes);
  DeviceHeap::Zeroing zeroingIn(const Context& context);
  void makeRoomIn(Context& context, std::uint64_t sizeBytes);

  Recording& recording_;
  Tables& tables_;
  Retirement& retirement_;
  // Until some heap has outgrown its first chunk, there is nothing to give back.
  std::atomic<bool> hasGrown_ = false;
  // What shadows have taken since the driver last said that there was room.
  std::atomic<std::uint64_t> unaskedBytes_ = kMaxUnaskedBytes;
};

} // namespace symscope::agent
