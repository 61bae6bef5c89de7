// A FAKE CUDA runtime over the fake driver: what nvcc's generated code, and the test programs call.
// Like the real one it loads a module at its first use, and looks each symbol's address up only once.
#include <cuda_runtime_api.h>

#include <utility>

#include "device.h"
#include "tracing.h"

namespace {

struct FatbinWrapper {
  int magic;
  int version;
  const void* fatbin;
};

struct Configuration {
  dim3 grid;
  dim3 block;
  std::size_t sharedBytes;
  cudaStream_t stream;
};

struct Variable {
  const char* name;
  CUdeviceptr address = 0;
  std::size_t sizeBytes = 0;
};

// A program has one fatbin here.
struct Registry {
  const void* fatbin = nullptr;
  std::map<const void*, const char*> kernels;
  std::map<const void*, Variable> variables;
  // The host reaches each through a pointer.
  std::map<void**, const char*> managedVariables;
};

Registry& registry() {
  static auto* only = new Registry;
  return *only;
}

thread_local cudaError_t lastError = cudaSuccess;
thread_local Configuration configuration;

// The two APIs give the same numbers to the errors that the fake has.
cudaError_t keep(int result) {
  lastError = result != 0 ? static_cast<cudaError_t>(result) : lastError;
  return static_cast<cudaError_t>(result);
}

template <typename Parameters, typename Body>
cudaError_t traced(CUpti_CallbackId id, const Parameters& parameters, Body body) {
  fake::TracedCall call(CUPTI_CB_DOMAIN_RUNTIME_API, id, &parameters);
  return keep(call.finish(body()));
}

CUdeviceptr onDevice(const void* address) { return reinterpret_cast<CUdeviceptr>(address); }

CUmodule theModule() {
  static CUmodule module = [] {
    CUmodule loaded = nullptr;
    cuModuleLoadData(&loaded, registry().fatbin);
    return loaded;
  }();
  return module;
}

// 0 if the range is not inside the symbol.
CUdeviceptr addressIn(const void* symbol, std::size_t offsetBytes, std::size_t sizeBytes) {
  Variable& variable = registry().variables.at(symbol);
  if (variable.address == 0) {
    cuModuleGetGlobal(&variable.address, &variable.sizeBytes, theModule(), variable.name);
  }
  return offsetBytes + sizeBytes <= variable.sizeBytes ? variable.address + offsetBytes : 0;
}

} // namespace

extern "C" {

void** __cudaRegisterFatBinary(const FatbinWrapper* wrapper) {
  registry().fatbin = wrapper->fatbin;
  return const_cast<void**>(&registry().fatbin);
}

void __cudaRegisterFatBinaryEnd(void**) {}
void __cudaUnregisterFatBinary(void**) {}
void __cudaRegisterManagedVar(void**, void** pointer, char*, const char* name) {
  registry().managedVariables[pointer] = name;
}

char __cudaInitModule(void**) {
  cuInit(0);
  for (const auto& [pointer, name] : registry().managedVariables) {
    std::size_t sizeBytes = 0;
    cuModuleGetGlobal(reinterpret_cast<CUdeviceptr*>(pointer), &sizeBytes, theModule(), name);
  }
  return 1;
}

void __cudaRegisterFunction(void**, const char* stub, char*, const char* name) { registry().kernels[stub] = name; }
void __cudaRegisterVar(void**, const char* standIn, char*, const char* name) { registry().variables[standIn] = {name}; }

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, std::size_t sharedBytes, cudaStream_t stream) {
  // This is the first call of steady.cu.
  cuInit(0);
  configuration = {grid, block, sharedBytes, stream};
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, std::size_t* sharedBytes, cudaStream_t* stream) {
  *grid = configuration.grid;
  *block = configuration.block;
  *sharedBytes = configuration.sharedBytes;
  *stream = configuration.stream;
  return cudaSuccess;
}

cudaError_t __cudaGetKernel(const void** kernel, const void* stub) { return keep(fake::give(kernel, stub)); }

cudaError_t __cudaLaunchKernel(const void* stub, dim3 grid, dim3 block, void** arguments, std::size_t sharedBytes,
                               cudaStream_t stream) {
  return cudaLaunchKernel(stub, grid, block, arguments, sharedBytes, stream);
}

} // extern "C"

cudaError_t cudaLaunchKernel(const void* stub, dim3 grid, dim3 block, void** arguments, std::size_t sharedBytes,
                             cudaStream_t stream) {
  const cudaLaunchKernel_v7000_params given{stub, grid, block, arguments, sharedBytes, stream};
  return traced(CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000, given, [&] {
    CUfunction function = nullptr;
    cuModuleGetFunction(&function, theModule(), registry().kernels.at(stub));
    return cuLaunchKernel(function, grid.x, grid.y, grid.z, block.x, block.y, block.z, sharedBytes, stream, arguments,
                          nullptr);
  });
}

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, std::size_t sizeBytes, std::size_t offsetBytes,
                               cudaMemcpyKind kind) {
  const cudaMemcpyToSymbol_v3020_params given{symbol, from, sizeBytes, offsetBytes, kind};
  return traced(CUPTI_RUNTIME_TRACE_CBID_cudaMemcpyToSymbol_v3020, given, [&] {
    const CUdeviceptr address = addressIn(symbol, offsetBytes, sizeBytes);
    return address != 0 ? cuMemcpyHtoD(address, from, sizeBytes) : CUDA_ERROR_INVALID_VALUE;
  });
}

cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, std::size_t sizeBytes, std::size_t offsetBytes,
                                 cudaMemcpyKind kind) {
  const cudaMemcpyFromSymbol_v3020_params given{to, symbol, sizeBytes, offsetBytes, kind};
  return traced(CUPTI_RUNTIME_TRACE_CBID_cudaMemcpyFromSymbol_v3020, given,
                [&] { return cuMemcpyDtoH(to, addressIn(symbol, offsetBytes, sizeBytes), sizeBytes); });
}

// The first call of live.cu.
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  cuInit(0);
  return keep(cuStreamCreateWithPriority(stream, flags, 0));
}

cudaError_t cudaGetLastError() { return std::exchange(lastError, cudaSuccess); }
cudaError_t cudaDeviceSynchronize() { return keep(cuCtxSynchronize()); }
cudaError_t cudaStreamSynchronize(cudaStream_t stream) { return keep(cuStreamSynchronize(stream)); }
cudaError_t cudaStreamDestroy(cudaStream_t stream) { return keep(cuStreamDestroy(stream)); }
cudaError_t cudaFree(void* address) {
  // This is the first call of the scenes.
  return keep(address != nullptr ? cuMemFree(onDevice(address)) : cuInit(0));
}
cudaError_t cudaEventCreate(cudaEvent_t* event) { return keep(cuEventCreate(event, 0)); }
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) { return keep(cuEventRecord(event, stream)); }
cudaError_t cudaEventSynchronize(cudaEvent_t event) { return keep(cuEventSynchronize(event)); }
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  return keep(cuStreamWaitEvent(stream, event, flags));
}
cudaError_t cudaMemGetInfo(std::size_t* freeBytes, std::size_t* allBytes) {
  return keep(cuMemGetInfo(freeBytes, allBytes));
}
cudaError_t cudaMallocHost(void** address, std::size_t sizeBytes) {
  return keep(cuMemHostAlloc(address, sizeBytes, 0));
}
cudaError_t cudaHostAlloc(void** address, std::size_t sizeBytes, unsigned) {
  return cudaMallocHost(address, sizeBytes);
}

cudaError_t cudaMalloc(void** address, std::size_t sizeBytes) {
  // This is the first call of digests.cu.
  cuInit(0);
  return keep(cuMemAlloc(reinterpret_cast<CUdeviceptr*>(address), sizeBytes));
}

cudaError_t cudaMallocManaged(void** address, std::size_t sizeBytes, unsigned flags) {
  return keep(cuMemAllocManaged(reinterpret_cast<CUdeviceptr*>(address), sizeBytes, flags));
}

cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void* address, std::size_t sizeBytes, unsigned flags) {
  return keep(cuStreamAttachMemAsync(stream, reinterpret_cast<CUdeviceptr>(address), sizeBytes, flags));
}

cudaError_t cudaGetSymbolAddress(void** address, const void* symbol) {
  return keep(fake::give(address, reinterpret_cast<void*>(addressIn(symbol, 0, 0))));
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return keep(cuLaunchHostFunc(stream, function, data));
}

cudaError_t cudaMemcpyPeer(void* to, int, const void* from, int, std::size_t sizeBytes) {
  return keep(cuMemcpyPeer(reinterpret_cast<CUdeviceptr>(to), fake::theContext(), reinterpret_cast<CUdeviceptr>(from),
                           fake::theContext(), sizeBytes));
}

cudaError_t cudaMallocPitch(void** address, std::size_t* pitchBytes, std::size_t widthBytes, std::size_t height) {
  return keep(cuMemAllocPitch(reinterpret_cast<CUdeviceptr*>(address), pitchBytes, widthBytes, height, 4));
}

cudaError_t cudaMallocAsync(void** address, std::size_t sizeBytes, cudaStream_t stream) {
  return keep(cuMemAllocAsync(reinterpret_cast<CUdeviceptr*>(address), sizeBytes, stream));
}

// Only uploads and downloads.
cudaError_t cudaMemcpy(void* to, const void* from, std::size_t sizeBytes, cudaMemcpyKind kind) {
  return keep(kind == cudaMemcpyDeviceToHost ? cuMemcpyDtoH(to, onDevice(from), sizeBytes)
                                             : cuMemcpyHtoD(onDevice(to), from, sizeBytes));
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t sizeBytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return keep(kind == cudaMemcpyHostToDevice ? cuMemcpyHtoDAsync(onDevice(to), from, sizeBytes, stream)
                                             : cuMemcpyDtoHAsync(to, onDevice(from), sizeBytes, stream));
}

// Only downloads.
cudaError_t cudaMemcpy2D(void* to, std::size_t toPitch, const void* from, std::size_t fromPitch, std::size_t widthBytes,
                         std::size_t height, cudaMemcpyKind) {
  const CUDA_MEMCPY2D shape{.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                            .srcDevice = onDevice(from),
                            .srcPitch = fromPitch,
                            .dstMemoryType = CU_MEMORYTYPE_HOST,
                            .dstHost = to,
                            .dstPitch = toPitch,
                            .WidthInBytes = widthBytes,
                            .Height = height};
  return keep(cuMemcpy2DUnaligned(&shape));
}

cudaError_t cudaMemsetAsync(void* address, int value, std::size_t sizeBytes, cudaStream_t stream) {
  return keep(cuMemsetD8Async(onDevice(address), value, sizeBytes, stream));
}

cudaError_t cudaMemset(void* address, int value, std::size_t sizeBytes) {
  return cudaMemsetAsync(address, value, sizeBytes, nullptr);
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode) {
  return keep(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return keep(cuStreamEndCapture(stream, graph));
}
cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return keep(cuGraphLaunch(executable, stream));
}
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) { return keep(cuGraphExecDestroy(executable)); }

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, std::size_t* count) {
  return keep(cuGraphGetNodes(graph, nodes, count));
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long flags) {
  return keep(cuGraphInstantiateWithFlags(executable, graph, flags));
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long flags) {
  return cudaGraphInstantiateWithFlags(executable, graph, flags);
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph, cudaGraphExecUpdateResultInfo* result) {
  return keep(cuGraphExecUpdate(executable, graph, reinterpret_cast<CUgraphExecUpdateResultInfo*>(result)));
}

cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaKernelNodeParams* given) {
  CUDA_KERNEL_NODE_PARAMS parameters{nullptr, given->gridDim.x, 1, 1, given->blockDim.x, 1, 1, 0, given->kernelParams};
  cuModuleGetFunction(&parameters.func, theModule(), registry().kernels.at(given->func));
  return keep(cuGraphExecKernelNodeSetParams(executable, node, &parameters));
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void*) {
  return keep(fake::give(attributes, {}));
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return keep(cuDeviceGetAttribute(value, static_cast<CUdevice_attribute>(attribute), device));
}
