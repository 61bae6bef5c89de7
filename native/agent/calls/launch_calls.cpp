#include "agent/base/threads.h"
#include "agent/calls/topics.h"
#include "agent/gpu/kept_launch.h"

namespace symscope::agent {
namespace {

// What the host has done to a kernel's symbols and settings is looked for at its first launches, and then now and
// again.
constexpr std::uint64_t kFirstLaunches = 8;
constexpr std::uint64_t kLaunchesBetweenLooks = 64;
constexpr std::size_t kMaxParameterBytes = 32 << 10;

struct Launch {
  CUfunction function = nullptr;
  CUstream stream = nullptr;
  wire::LaunchDetail shape{};
  std::uint32_t flags = 0;
  void** pointers = nullptr;
  void** extra = nullptr;
};

std::optional<Work> beginLaunch(LaunchCalls& on, Call& call, const Launch& launch, std::uint32_t correlation) {
  call.stream = on.streams.running(call.explicitStream(launch.stream));
  const KernelPtr kernel = call.stream ? on.kernels.of(*call.stream->context, launch.function) : nullptr;
  if (!kernel || !on.boundaries.beforeLaunch(kernel)) {
    return std::nullopt;
  }
  const Stream& stream = *call.stream;
  const std::vector<std::byte> arguments = packArguments(*kernel, launch.pointers, launch.extra);
  const LaunchOrigin origin = on.origins.of(*stream.context, *kernel, arguments);
  const Reach& reach = origin.reach;
  const bool isInLockstep = on.boundaries.inLockstep();

  const Op op{.kind = OpKind::Launch,
              .flags = launch.flags,
              .subject = kernel->id,
              .site = origin.site,
              .detail = launch.shape};
  const std::uint64_t earlierLaunches = kernel->launches++;
  if (earlierLaunches < kFirstLaunches && kernel->module && !kernel->module->regions.empty()) {
    on.standIns.look(kernel->module.get());
  }
  if (kernel->module && (earlierLaunches < kFirstLaunches || earlierLaunches % kLaunchesBetweenLooks == 0)) {
    on.uploadSources.look(*kernel->module);
  }
  const Settings& settings = on.recording.settings();
  if (earlierLaunches < kFirstLaunches || earlierLaunches % kLaunchesBetweenLooks == 0 || settings.asksForBytes()) {
    noteSettings(on.recording, *stream.context, *kernel);
  }
  if (!call.turn) {
    call.turn = on.work.takeTurn();
  }
  const auto plan = [&](Coverage& coverage) {
    const std::uint64_t number = on.recording.countLaunches(1);
    on.buffers.chooseDepth(*stream.context, number, isInLockstep);
    const bool selected = settings.selectsLaunch(number) && kernel->selected &&
                          on.recording.originScope().selects(currentThread(), origin.frameworkSite);
    if (number > settings.lastBytesLaunch) {
      on.kernels.releaseHeldCode();
    } else if (selected && settings.keepsBytesAt(number) && areBytesKept(on.recording, *stream.context, reach)) {
      keepCode(on.recording, *kernel);
    }
    return coverage.planLaunch(kernel->module.get(), stream.id, selected, earlierLaunches == 0, reach);
  };
  return on.work.begin(stream, op, arguments, correlation, plan, kernel.get(), launch.shape);
}

void noteCaptured(LaunchCalls& on, Call& call, const Launch& launch, CUstream stream) {
  Context* context = on.contexts.find(call.data->context);
  if (const KernelPtr kernel = context != nullptr ? on.kernels.of(*context, launch.function) : nullptr) {
    CapturedCall captured =
        on.origins.capture(*context, *kernel, packArguments(*kernel, launch.pointers, launch.extra));
    call.onSuccess = [&on, stream, captured = std::move(captured)] { on.origins.remember(stream, captured); };
  }
}

void recordLaunch(LaunchCalls& on, Call& call, const Launch& launch) {
  call.launch = beginLaunch(on, call, launch, call.data->correlationId);
  if (CUstream stream = call.explicitStream(launch.stream); !call.stream && on.streams.isCapturing(stream)) {
    noteCaptured(on, call, launch, stream);
  }
}

void onLaunch(LaunchCalls& on, Call& call) {
  const auto& given = call.parameters<cuLaunchKernel_params>();
  recordLaunch(on, call, {given.f, given.hStream, shapeOf(given), 0, given.kernelParams, given.extra});
}

void onCooperativeLaunch(LaunchCalls& on, Call& call) {
  const auto& given = call.parameters<cuLaunchCooperativeKernel_params>();
  recordLaunch(on, call, {given.f, given.hStream, shapeOf(given), op_flag::kCooperative, given.kernelParams});
}

// CUPTI gives all the launches one correlation id, so none gets a timing, rather than another's.
void onLaunchOnSeveralDevices(LaunchCalls& on, Call& call) {
  const auto& given = call.parameters<cuLaunchCooperativeKernelMultiDevice_params>();
  std::vector<Work> launches;
  for (const CUDA_LAUNCH_PARAMS& one : itemsOf(given.launchParamsList, given.numDevices)) {
    const Launch launch{one.function, one.hStream, shapeOf(one), op_flag::kCooperative, one.kernelParams};
    if (std::optional<Work> work = beginLaunch(on, call, launch, 0)) {
      launches.push_back(std::move(*work));
    }
  }
  call.onExit = [&on, launches](CUresult) {
    std::ranges::for_each(launches, [&](const Work& work) { on.work.finish(work); });
  };
}

void onLaunchWithAttributes(LaunchCalls& on, Call& call) {
  const auto& given = call.parameters<cuLaunchKernelEx_params>();
  if (given.config == nullptr) {
    return;
  }
  const CUlaunchConfig& config = *given.config;
  Launch launch{given.f, config.hStream, shapeOf(config), 0, given.kernelParams, given.extra};
  for (const CUlaunchAttribute& attribute : itemsOf(config.attrs, config.numAttrs)) {
    const CUlaunchAttributeValue& value = attribute.value;
    if (attribute.id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) {
      std::ranges::copy(std::array{value.clusterDim.x, value.clusterDim.y, value.clusterDim.z}, launch.shape.cluster);
    } else if (attribute.id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE && value.cooperative != 0) {
      launch.flags |= op_flag::kCooperative;
    } else if (attribute.id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION &&
               value.programmaticStreamSerializationAllowed != 0) {
      launch.flags |= op_flag::kProgrammatic;
    } else if (attribute.id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT) {
      const auto lock = on.recording.lock();
      on.events.noteRecordedUnseen(value.programmaticEvent.event);
    } else if (attribute.id == newer::kLaunchCompletionEvent) {
      const auto lock = on.recording.lock();
      on.events.noteRecordedUnseen(reinterpret_cast<const newer::LaunchCompletion&>(value).event);
    }
  }
  recordLaunch(on, call, launch);
}

template <typename Parameters>
void onPreparedLaunch(LaunchCalls& on, Call& call) {
  const auto& given = call.parameters<Parameters>();
  auto lock = on.recording.lock();
  LaunchCalls::Prepared prepared = on.prepared[given.f];
  lock.unlock();
  std::size_t sizeBytes = prepared.arguments.size();
  std::array<void*, 5> extra{CU_LAUNCH_PARAM_BUFFER_POINTER, prepared.arguments.data(), CU_LAUNCH_PARAM_BUFFER_SIZE,
                             &sizeBytes, CU_LAUNCH_PARAM_END};
  Launch launch{.function = given.f, .shape = prepared.shape, .extra = extra.data()};
  std::ranges::fill(launch.shape.grid, 1);
  if constexpr (requires { given.grid_width; }) {
    launch.shape.grid[0] = given.grid_width;
    launch.shape.grid[1] = given.grid_height;
  }
  if constexpr (requires { given.hStream; }) {
    launch.stream = given.hStream;
  }
  recordLaunch(on, call, launch);
}

void setArgument(LaunchCalls::Prepared& prepared, int offsetBytes, const void* bytes, std::size_t sizeBytes) {
  if (offsetBytes >= 0 && offsetBytes + sizeBytes <= kMaxParameterBytes) {
    prepared.arguments.resize(std::max(prepared.arguments.size(), offsetBytes + sizeBytes));
    std::copy_n(static_cast<const std::byte*>(bytes), sizeBytes, prepared.arguments.begin() + offsetBytes);
  }
}

template <typename Parameters>
void onPrepare(LaunchCalls& on, Call& call) {
  call.onSuccess = [&on, given = call.parameters<Parameters>()] {
    const auto lock = on.recording.lock();
    LaunchCalls::Prepared& prepared = on.prepared[given.hfunc];
    if constexpr (requires { given.x; }) {
      std::ranges::copy(std::array{given.x, given.y, given.z}, prepared.shape.block);
    } else if constexpr (requires { given.bytes; }) {
      prepared.shape.sharedBytes = given.bytes;
    } else if constexpr (requires { given.value; }) {
      setArgument(prepared, given.offset, &given.value, sizeof given.value);
    } else {
      setArgument(prepared, given.offset, given.ptr, given.numbytes);
    }
  };
}

} // namespace

Handlers<LaunchCalls> LaunchCalls::handlers() {
  return {{"cuLaunchKernel", onLaunch},
          {"cuLaunchCooperativeKernel", onCooperativeLaunch},
          {"cuLaunchCooperativeKernelMultiDevice", onLaunchOnSeveralDevices},
          {"cuLaunchKernelEx", onLaunchWithAttributes},
          SYMSCOPE_ON(onPreparedLaunch, cuLaunch),
          SYMSCOPE_ON(onPreparedLaunch, cuLaunchGrid),
          SYMSCOPE_ON(onPreparedLaunch, cuLaunchGridAsync)};
}

Handlers<LaunchCalls> LaunchCalls::preparationHandlers() {
  return {SYMSCOPE_ON(onPrepare, cuFuncSetBlockShape), SYMSCOPE_ON(onPrepare, cuFuncSetSharedSize),
          SYMSCOPE_ON(onPrepare, cuParamSeti), SYMSCOPE_ON(onPrepare, cuParamSetf),
          SYMSCOPE_ON(onPrepare, cuParamSetv)};
}

} // namespace symscope::agent
