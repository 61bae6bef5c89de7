// The snapshot kernels, loaded in whichever form the driver can run.
#pragma once

#include "agent/cuda/device_limits.h"

namespace symscope::agent {

struct KernelModule {
  CUmodule handle = nullptr;
  CUfunction fewSlices = nullptr;
  CUfunction manySlices = nullptr;
  CUfunction regions = nullptr;
  CUfunction digests = nullptr;
  CUfunction leanRegions = nullptr;
  CUfunction leanDigests = nullptr;
  CUfunction endReplay = nullptr;
  // The kernels wait for their predecessor themselves, so they may be launched as its programmatic dependents.
  bool launchesEarly = false;

  // Call with the context current. Throws std::runtime_error, with the cause for the user.
  static KernelModule load(const DeviceLimits& limits);
  // Its lean kernels then join a busy SM that has set aside little shared memory, and none that has set aside much.
  void askForLittleShared(CUdevice device) const;
};

} // namespace symscope::agent
