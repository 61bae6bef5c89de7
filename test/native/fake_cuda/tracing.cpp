#include "tracing.h"

#include <map>

#include "device.h"

namespace fake {
namespace {

thread_local std::uint32_t correlation = 0;

#define FAKE_DRIVER(name)                                                                                              \
  { CUPTI_DRIVER_TRACE_CBID_##name, #name }
#define FAKE_RUNTIME(name)                                                                                             \
  { CUPTI_RUNTIME_TRACE_CBID_##name, #name }

bool isEnabled(CUpti_CallbackDomain domain, CUpti_CallbackId id) { return tracing().enabled.at(domain).at(id); }

} // namespace

Tracing& tracing() {
  static auto* state = new Tracing;
  return *state;
}

const char* callName(CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  using Names = std::map<CUpti_CallbackId, const char*>;
  static const auto* driver = new Names{FAKE_DRIVER(cuCtxSynchronize),
                                        FAKE_DRIVER(cuStreamSynchronize),
                                        FAKE_DRIVER(cuStreamDestroy_v2),
                                        FAKE_DRIVER(cuStreamBeginCapture_v2),
                                        FAKE_DRIVER(cuStreamEndCapture),
                                        FAKE_DRIVER(cuMemAlloc_v2),
                                        FAKE_DRIVER(cuMemFree_v2),
                                        FAKE_DRIVER(cuMemcpyHtoD_v2),
                                        FAKE_DRIVER(cuMemcpyDtoH_v2),
                                        FAKE_DRIVER(cuMemcpyDtoHAsync_v2),
                                        FAKE_DRIVER(cuModuleLoadData),
                                        FAKE_DRIVER(cuModuleGetGlobal_v2),
                                        FAKE_DRIVER(cuLaunchKernel),
                                        FAKE_DRIVER(cuGraphInstantiateWithFlags),
                                        FAKE_DRIVER(cuGraphLaunch),
                                        FAKE_DRIVER(cuGraphExecUpdate_v2),
                                        FAKE_DRIVER(cuGraphExecDestroy),
                                        FAKE_DRIVER(cuMemAllocManaged),
                                        FAKE_DRIVER(cuStreamAttachMemAsync),
                                        FAKE_DRIVER(cuMemcpyPeer),
                                        FAKE_DRIVER(cuMemAllocPitch_v2),
                                        FAKE_DRIVER(cuMemAllocAsync),
                                        FAKE_DRIVER(cuMemHostAlloc),
                                        FAKE_DRIVER(cuMemcpyHtoDAsync_v2),
                                        FAKE_DRIVER(cuMemsetD8Async),
                                        FAKE_DRIVER(cuMemcpy2DUnaligned_v2),
                                        FAKE_DRIVER(cuEventRecord),
                                        FAKE_DRIVER(cuEventSynchronize),
                                        FAKE_DRIVER(cuStreamWaitEvent),
                                        FAKE_DRIVER(cuGraphExecKernelNodeSetParams_v2),
                                        {kCopyBatchId, "cuMemcpyBatchAsync_v2"}};
  static const auto* runtime =
      new Names{FAKE_RUNTIME(cudaMemcpyToSymbol_v3020), FAKE_RUNTIME(cudaMemcpyFromSymbol_v3020),
                FAKE_RUNTIME(cudaLaunchKernel_v7000)};
  const Names& names = domain == CUPTI_CB_DOMAIN_DRIVER_API ? *driver : *runtime;
  return names.contains(id) ? names.at(id) : nullptr;
}

void reportResource(CUpti_CallbackId id, void* descriptor) {
  CUpti_ResourceData data{};
  data.context = theContext();
  data.resourceDescriptor = descriptor;
  if (const CUpti_CallbackFunc callback = tracing().callback; callback && isEnabled(CUPTI_CB_DOMAIN_RESOURCE, id)) {
    callback(nullptr, CUPTI_CB_DOMAIN_RESOURCE, id, &data);
  }
}

void reportActivity(CUpti_ActivityKind kind, const char* name, std::uint64_t startNs, std::uint64_t endNs) {
  if (tracing().timed.at(kind)) {
    const std::lock_guard guard(tracing().lock);
    tracing().timings.push_back({kind, correlation, name, startNs, endNs});
  }
}

TracedCall::TracedCall(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* parameters)
    : domain_(domain), id_(id) {
  static std::atomic<std::uint32_t> calls = 0;
  data_.callbackSite = CUPTI_API_ENTER;
  data_.functionName = callName(domain, id);
  data_.functionParams = parameters;
  data_.context = theContext();
  data_.correlationId = ++calls;
  if (const CUpti_CallbackFunc callback = tracing().callback; callback && isEnabled(domain, id)) {
    callback(nullptr, domain, id, &data_);
  }
  correlation = data_.correlationId;
}

// As with the real one, a call that spans a change of subscription reports only one of its two ends.
int TracedCall::finish(int result) {
  data_.callbackSite = CUPTI_API_EXIT;
  data_.functionReturnValue = &result;
  if (const CUpti_CallbackFunc callback = tracing().callback; callback && isEnabled(domain_, id_)) {
    callback(nullptr, domain_, id_, &data_);
  }
  return result;
}

} // namespace fake
