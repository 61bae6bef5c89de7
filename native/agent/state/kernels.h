#pragma once

#include "agent/state/context.h"

namespace symscope::agent {

// Takes a CUfunction or a CUkernel, and loads a lazy module. Null if the driver refuses the handle.
KernelPtr kernelFor(Context& context, const void* handle);

struct LaunchShape {
  std::array<std::uint32_t, 3> grid{};
  std::array<std::uint32_t, 3> block{};
  std::uint32_t sharedBytes = 0;
  std::array<std::uint32_t, 3> cluster{};
  std::uint32_t flags = 0;
};

wire::Op describeLaunch(const Kernel& kernel, const LaunchShape& shape);

// Lays the arguments out as the parameter bank has them, from either way of passing them.
void packArguments(const Kernel& kernel, void** pointers, void** extra, std::vector<std::byte>& packed);

} // namespace symscope::agent
