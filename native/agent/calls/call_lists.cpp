#include "agent/calls/call_lists.h"

#include <algorithm>

namespace symscope::agent {
namespace {

// By the start of their names. Whatever is added to these families will be of the same nature.
constexpr std::string_view kHarmlessFamilies =
    "cu64Array cu64D3D cu64GL cu64TexRef cuArrayGet cuCheckpoint cuCoredump cuCtxGet cuD3D cuDeviceGet cuDevResource "
    "cuDevSmResource cuEGL cuFuncGet cuGL cuGraphAdd cuGraphGet cuGraphNodeGet cuGraphics cuKernelGet cuLink cuLogs "
    "cuMipmappedArrayGet cuOccupancy cuProfiler cuStreamGet cuSurf cuTensorMap cuTex cuUserObject cuVDPAU cuWGL ";

// The first versions of the allocation calls have 32-bit addresses, which no context on a 64-bit system accepts.
// Managed memory counts as changing at any time, so prefetching and discarding it are here too.
constexpr std::string_view kHarmlessCalls =
    "cu64DeviceTotalMem cu64GraphicsResourceGetMappedPointer cu64MemAlloc cu64MemAllocPitch cu64MemFree "
    "cu64MemGetAddressRange cu64MemGetInfo cu64MemHostAlloc cu64MemHostGetDevicePointer cu64ModuleGetGlobal "
    "cuArray3DCreate cuArray3DGetDescriptor cuArray3DGetDescriptor_v2 cuArrayCreate cuArrayDestroy cuBinaryFree "
    "cuCompilePtx cuCtxAttach cuCtxDisablePeerAccess cuCtxFromGreenCtx cuCtxPopCurrent cuCtxPopCurrent_v2 "
    "cuCtxPushCurrent cuCtxPushCurrent_v2 cuCtxResetPersistingL2Cache cuCtxSetCacheConfig cuCtxSetCurrent "
    "cuCtxSetFlags cuCtxSetSharedMemConfig cuDestroyExternalMemory cuDestroyExternalSemaphore cuDeviceCanAccessPeer "
    "cuDeviceComputeCapability cuDeviceGraphMemTrim cuDevicePrimaryCtxGetState cuDevicePrimaryCtxSetFlags "
    "cuDevicePrimaryCtxSetFlags_v2 cuDeviceRegisterAsyncNotification cuDeviceSetGraphMemAttribute cuDeviceSetMemPool "
    "cuDeviceTotalMem cuDeviceTotalMem_v2 cuDeviceUnregisterAsyncNotification cuDriverGetGpuCodeIsaVersion "
    "cuDriverGetVersion cuEventCreate cuEventCreateFromEGLSync cuEventCreateFromNVNSync "
    "cuExternalMemoryGetMappedMipmappedArray cuFlushGPUDirectRDMAWrites "
    "cuFuncIsLoaded cuFuncLoad cuFuncSetAttribute cuFuncSetCacheConfig cuFuncSetSharedMemConfig cuGetErrorName "
    "cuGetErrorString cuGetExportTable cuGetProcAddress cuGetProcAddress_v2 cuGraphBatchMemOpNodeGetParams "
    "cuGraphBatchMemOpNodeSetParams cuGraphChildGraphNodeGetGraph cuGraphClone cuGraphConditionalHandleCreate "
    "cuGraphCreate cuGraphCreateWithArguments cuGraphDebugDotPrint cuGraphDestroy cuGraphDestroyNode "
    "cuGraphEventRecordNodeGetEvent cuGraphEventRecordNodeSetEvent cuGraphEventWaitNodeGetEvent "
    "cuGraphEventWaitNodeSetEvent cuGraphExecGetFlags cuGraphExecGetId "
    "cuGraphExternalSemaphoresSignalNodeGetParams cuGraphExternalSemaphoresSignalNodeSetParams "
    "cuGraphExternalSemaphoresWaitNodeGetParams cuGraphExternalSemaphoresWaitNodeSetParams cuGraphHostNodeGetParams "
    "cuGraphHostNodeSetParams cuGraphKernelNodeCopyAttributes cuGraphKernelNodeGetAttribute "
    "cuGraphKernelNodeGetParams cuGraphKernelNodeGetParams_v2 cuGraphKernelNodeSetAttribute "
    "cuGraphKernelNodeSetParams cuGraphKernelNodeSetParams_v2 cuGraphMemAllocNodeGetParams "
    "cuGraphMemFreeNodeGetParams cuGraphMemcpyNodeGetParams cuGraphMemcpyNodeSetParams cuGraphMemsetNodeGetParams "
    "cuGraphMemsetNodeSetParams cuGraphNodeAddRelocation cuGraphNodeFindInClone cuGraphNodeSetParams "
    "cuGraphReleaseUserObject cuGraphRemoveDependencies cuGraphRemoveDependencies_v2 cuGraphRetainUserObject "
    "cuGreenCtxGetDevResource cuGreenCtxGetId cuImportExternalMemory cuImportExternalSemaphore cuInit "
    "cuIpcCloseMemHandle cuKernelSetAttribute cuKernelSetCacheConfig "
    "cuLibraryEnumerateKernels cuLibraryGetKernelCount cuLibraryGetUnifiedFunction cuMemAddressFree "
    "cuMemAddressReserve cuMemAdvise cuMemAdvise_v2 cuMemAlloc cuMemAllocHost cuMemAllocPitch "
    "cuMemDiscardAndPrefetchBatchAsync cuMemDiscardBatchAsync cuMemFree cuMemGetAccess cuMemGetAddressRange "
    "cuMemGetAddressRange_v2 cuMemGetAllocationGranularity cuMemGetAllocationPropertiesFromHandle "
    "cuMemGetDefaultMemPool cuMemGetInfo cuMemGetMemPool cuMemHostAlloc_v2 cuMemHostGetDevicePointer "
    "cuMemHostGetDevicePointer_v2 cuMemHostGetFlags cuMemHostRegister cuMemMapArrayAsync cuMemPeerGetDevicePointer "
    "cuMemPeerUnregister cuMemPoolDestroy cuMemPoolExportToShareableHandle cuMemPoolGetAccess cuMemPoolGetAttribute "
    "cuMemPoolImportFromShareableHandle cuMemPoolSetAttribute cuMemPoolTrimTo "
    "cuMemPrefetchAsync cuMemPrefetchAsync_v2 cuMemPrefetchBatchAsync cuMemRangeGetAttribute cuMemRangeGetAttributes "
    "cuMemRelease cuMemRetainAllocationHandle cuMemSetMemPool cuMipmappedArrayDestroy cuModuleEnumerateFunctions "
    "cuModuleGetFunctionCount cuModuleGetGlobal cuModuleGetLoadingMode cuModuleGetSurfRef cuModuleGetTexRef "
    "cuMultiKernelCooperativeDomainCreate cuMultiKernelCooperativeDomainDestroy cuMulticastGetGranularity "
    "cuMulticastUnbind cuNNSetAllocator cuNVNbufferGetPointer cuNVNtextureGetArray cuParamSetSize cuParamSetTexRef "
    "cuPointerGetAttribute cuPointerGetAttributes cuSemaphoreCreate cuSemaphoreDestroy cuSemaphoreExport "
    "cuStreamCopyAttributes cuStreamIsCapturing cuStreamSetAttribute cuStreamSetFlags "
    "cuStreamUpdateCaptureDependencies cuStreamUpdateCaptureDependencies_v2 cuThreadExchangeStreamCaptureMode ";

// These have 32-bit addresses, or no published parameters.
constexpr std::string_view kUnfollowedFamilies = "cu64Memcpy cu64Memset cuSubgrid ";
constexpr std::string_view kUnfollowedCalls =
    "cuStreamCreateForCaptureToCig "
    "cuGraphLaunchWithArguments cuMemPeerRegister cuMemcpy2D cuMemcpy2DAsync cuMemcpy2DUnaligned cuMemcpy3D "
    "cuMemcpy3DAsync cuMemcpyAtoA cuMemcpyAtoD cuMemcpyAtoH cuMemcpyAtoHAsync cuMemcpyDtoA cuMemcpyDtoD "
    "cuMemcpyDtoDAsync cuMemcpyDtoH cuMemcpyDtoHAsync cuMemcpyHtoA cuMemcpyHtoAAsync cuMemcpyHtoD cuMemcpyHtoDAsync "
    "cuMemcpy_v2 cuMemsetD16 cuMemsetD2D16 cuMemsetD2D32 cuMemsetD2D8 cuMemsetD32 cuMemsetD8 ";

// Frameworks make these calls all the time, and they say nothing; or they return no error code.
constexpr std::string_view kIgnoredCalls =
    "cudaGetLastError cudaPeekAtLastError cudaGetErrorString cudaGetErrorName cudaCreateChannelDesc cudaGetDevice "
    "cudaStreamIsCapturing cudaStreamGetCaptureInfo cudaGetDriverEntryPoint cudaGetDriverEntryPointByVersion "
    "cudaThreadExchangeStreamCaptureMode cuGetProcAddress cuGetProcAddress_v2 cuGetErrorName cuGetErrorString "
    "cuGetExportTable cuCtxGetCurrent cuCtxGetDevice cuCtxGetDevice_v2 cuCtxPushCurrent_v2 cuCtxPopCurrent_v2 "
    "cuDevicePrimaryCtxGetState cuDeviceGetAttribute cuStreamIsCapturing cuStreamGetCaptureInfo_v2 "
    "cuStreamGetCaptureInfo_v3 cuThreadExchangeStreamCaptureMode cuPointerGetAttribute cuPointerGetAttributes "
    "cuKernelGetName cuKernelGetAttribute cuFuncGetAttribute cuFuncGetParamInfo cuKernelGetParamInfo ";

template <typename Fits>
bool hasWord(std::string_view words, Fits fits) {
  for (std::size_t start = 0; start < words.size();) {
    const std::size_t end = std::min(words.find(' ', start), words.size());
    if (end > start && fits(words.substr(start, end - start)))
      return true;
    start = end + 1;
  }
  return false;
}

bool isAmong(std::string_view call, std::string_view calls, std::string_view families = {}) {
  return hasWord(calls, [&](std::string_view listed) { return call == listed; }) ||
         hasWord(families, [&](std::string_view start) { return call.starts_with(start); });
}

} // namespace

bool isHarmless(std::string_view driverCall) { return isAmong(driverCall, kHarmlessCalls, kHarmlessFamilies); }

bool isUnfollowedWriter(std::string_view driverCall) {
  return isAmong(driverCall, kUnfollowedCalls, kUnfollowedFamilies);
}

bool isIgnored(std::string_view call) { return isAmong(call, kIgnoredCalls); }

} // namespace symscope::agent
