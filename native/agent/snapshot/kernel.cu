// Compares regions with their shadows and appends what changed to the device ring.
//
// A piece is compared under its lock, and the same bytes go to the shadow and to the ring. So for
// each piece the ring's order is the shadow's order, however many snapshots run at once, and the
// capture cannot drift from the shadow.
#include "agent/snapshot/digest_snapshot.cuh"
#include "agent/snapshot/region_snapshot.cuh"
#include "agent/snapshot/slice_snapshot.cuh"

namespace symscope::agent {

extern "C" __global__ void __launch_bounds__(kSliceThreads)
    symscope_snapshot_few_slices(const __grid_constant__ SliceArguments<kFewSlices> arguments) {
  snapshotSlice(arguments.header, arguments.slices[blockIdx.x]);
}

extern "C" __global__ void __launch_bounds__(kSliceThreads)
    symscope_snapshot_many_slices(const __grid_constant__ SliceArguments<kManySlices> arguments) {
  snapshotSlice(arguments.header, arguments.slices[blockIdx.x]);
}

extern "C" __global__ void __launch_bounds__(kSnapshotThreads, 4)
    symscope_snapshot_regions(const __grid_constant__ RegionArguments arguments) {
  snapshotRegions<kSnapshotWarps>(arguments.header, arguments.regions);
}

// Three blocks on an SM hold it to 80 registers, as LaunchSize::kSnapshotRegisters has it.
extern "C" __global__ void __launch_bounds__(kSnapshotThreads, 3)
    symscope_snapshot_digests(const __grid_constant__ DigestArguments arguments) {
  snapshotDigests<kSnapshotWarps>(arguments);
}

// These two may be launched with kLeanWarps only. The bounds hold them to 64 registers on every architecture.
extern "C" __global__ void __launch_bounds__(kSnapshotThreads, 4)
    symscope_snapshot_regions_lean(const __grid_constant__ RegionArguments arguments) {
  snapshotRegions<kLeanWarps>(arguments.header, arguments.regions);
}

extern "C" __global__ void __launch_bounds__(kSnapshotThreads, 4)
    symscope_snapshot_digests_lean(const __grid_constant__ DigestArguments arguments) {
  snapshotDigests<kLeanWarps>(arguments);
}

extern "C" __global__ void symscope_end_replay(GraphState* state) { ++state->finishedReplays; }

} // namespace symscope::agent
