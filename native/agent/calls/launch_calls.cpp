#include "agent/calls/call.h"
#include "agent/control/boundaries.h"
#include "agent/state/buffers.h"
#include "agent/state/kernels.h"

namespace symscope::agent {
namespace {

// Walking the stack costs more than a launch.
constexpr std::uint64_t kLaunchesWithSite = 8;

void recordLaunch(Call& call, CUfunction function, CUstream handle, const LaunchShape& shape, void** pointers,
                  void** extra) {
  call.stream = call.runningStream(handle);
  const KernelPtr kernel = call.stream ? kernelFor(*call.stream->context, function) : nullptr;
  if (!kernel || !beforeLaunch(kernel)) {
    return;
  }
  std::vector<std::byte> arguments;
  packArguments(*kernel, pointers, extra, arguments);
  if (kernel->followsArguments) {
    followPointers(*call.stream->context, arguments);
  }

  Agent& self = agent();
  wire::Op op = describeLaunch(*kernel, shape);
  const std::uint64_t earlierLaunches = kernel->launches++;
  if (earlierLaunches < kLaunchesWithSite) {
    op.site = self.host.currentSite();
    if (kernel->module && !kernel->module->regions.empty()) {
      self.standIns.look(kernel->module.get());
    }
  }
  call.turn.emplace();
  call.work.emplace(*call.stream, op, arguments, call.data->correlationId, [&](Coverage& coverage) {
    const bool selected = self.settings().selectsLaunch(++self.launchCount) && kernel->selected;
    return coverage.planLaunch(kernel->module.get(), call.stream->id, selected, earlierLaunches == 0);
  });
}

template <typename Dimensions>
LaunchShape shapeOf(const Dimensions& given) {
  return {.grid = {given.gridDimX, given.gridDimY, given.gridDimZ},
          .block = {given.blockDimX, given.blockDimY, given.blockDimZ},
          .sharedBytes = given.sharedMemBytes};
}

void onLaunch(Call& call) {
  const auto& given = call.parameters<cuLaunchKernel_params>();
  recordLaunch(call, given.f, given.hStream, shapeOf(given), given.kernelParams, given.extra);
}

void onCooperativeLaunch(Call& call) {
  const auto& given = call.parameters<cuLaunchCooperativeKernel_params>();
  LaunchShape shape = shapeOf(given);
  shape.flags = wire::op_flag::kCooperative;
  recordLaunch(call, given.f, given.hStream, shape, given.kernelParams, nullptr);
}

void onLaunchWithAttributes(Call& call) {
  const auto& given = call.parameters<cuLaunchKernelEx_params>();
  if (given.config == nullptr) {
    return;
  }
  const CUlaunchConfig& config = *given.config;
  LaunchShape shape = shapeOf(config);
  for (const CUlaunchAttribute& attribute : std::span(config.attrs, config.attrs != nullptr ? config.numAttrs : 0)) {
    const CUlaunchAttributeValue& value = attribute.value;
    if (attribute.id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) {
      shape.cluster = {value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
    } else if (attribute.id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE && value.cooperative != 0) {
      shape.flags |= wire::op_flag::kCooperative;
    } else if (attribute.id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION &&
               value.programmaticStreamSerializationAllowed != 0) {
      shape.flags |= wire::op_flag::kProgrammatic;
    }
  }
  recordLaunch(call, given.f, config.hStream, shape, given.kernelParams, given.extra);
}

} // namespace

Handlers launchHandlers() {
  return {{"cuLaunchKernel", onLaunch},
          {"cuLaunchCooperativeKernel", onCooperativeLaunch},
          {"cuLaunchKernelEx", onLaunchWithAttributes}};
}

} // namespace symscope::agent
