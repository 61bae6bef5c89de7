// The FAKE driver's device, context, streams and events.
#include <dlfcn.h>
#include <poll.h>
#include <pthread.h>

#include <cstring>
#include <thread>

#include "agent/base/clock.h"
#include "checkpoint.h"
#include "device.h"
#include "machine.h"
#include "managed.h"
#include "tracing.h"

namespace fake {
namespace {

thread_local CUstreamCaptureMode captureMode = CU_STREAM_CAPTURE_MODE_GLOBAL;

CUresult waitFor(CUstream handle) {
  return locked([&](Device&) {
    CUstream stream = created(handle);
    if (stream == nullptr || stream->capture == nullptr) {
      noteStreamIdle(stream);
      return checkUnsafeCall();
    }
    stream->captureSpoilt = true;
    return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  });
}

} // namespace

Device& device() {
  static auto* only = new Device;
  return *only;
}

CUcontext theContext() { return reinterpret_cast<CUcontext>(&device()); }

CUresult Device::spoilCaptures() {
  CUresult result = CUDA_SUCCESS;
  for (CUstream stream : streams) {
    stream->captureSpoilt = stream->capture != nullptr;
    result = stream->captureSpoilt ? CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED : result;
  }
  return result;
}

CUresult checkUnsafeCall() {
  return captureMode == CU_STREAM_CAPTURE_MODE_RELAXED ? CUDA_SUCCESS : device().spoilCaptures();
}

} // namespace fake

using namespace fake;

CUresult cuInit(unsigned) {
  static std::once_flag once;
  std::call_once(once, [] {
    // The real driver has such a thread, and an attach usually borrows it.
    std::thread([] {
      pthread_setname_np(pthread_self(), "cuda-EvtHandlr");
      while (poll(nullptr, 0, 100) == 0) {
      }
      std::abort();
    }).detach();
    serveCheckpoints();
    if (const char* kernels = std::getenv("FAKE_CUDA_KERNELS")) {
      dlopen(kernels, RTLD_NOW);
    }
    const char* path = std::getenv("CUDA_INJECTION64_PATH");
    if (void* library = path != nullptr ? dlopen(path, RTLD_NOW) : nullptr) {
      reinterpret_cast<int (*)()>(dlsym(library, "InitializeInjection"))();
    }
  });
  return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int* version) { return give(version, driverVersion()); }

CUresult cuGetErrorName(CUresult result, const char** name) {
  switch (result) {
  case CUDA_ERROR_OUT_OF_MEMORY:
    return give(name, "CUDA_ERROR_OUT_OF_MEMORY");
  case CUDA_ERROR_JIT_COMPILER_NOT_FOUND:
    return give(name, "CUDA_ERROR_JIT_COMPILER_NOT_FOUND");
  case CUDA_ERROR_INVALID_VALUE:
    return give(name, "CUDA_ERROR_INVALID_VALUE");
  case CUDA_ERROR_LAUNCH_FAILED:
    return give(name, "CUDA_ERROR_LAUNCH_FAILED");
  default:
    return give(name, "CUDA_ERROR_OF_THE_FAKE");
  }
}

CUresult cuDeviceGetCount(int* count) { return give(count, 1); }
CUresult cuDeviceGet(CUdevice* handle, int ordinal) { return give(handle, ordinal); }
CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice) { return give(context, theContext()); }
CUresult cuCtxSetCurrent(CUcontext) { return CUDA_SUCCESS; }
CUresult cuCtxSetLimit(CUlimit, std::size_t) { return CUDA_SUCCESS; }
CUresult cuCtxGetLimit(std::size_t* value, CUlimit) { return give(value, 1024); }
CUresult cuCtxGetCurrent(CUcontext* context) { return give(context, theContext()); }
CUresult cuCtxGetDevice(CUdevice* ordinal) { return give(ordinal, 0); }

CUresult cuDeviceGetName(char* name, int length, CUdevice) {
  std::strncpy(name, "Fake GPU (test code)", length);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice) {
  static const auto* attributes = new std::map<CUdevice_attribute, int>{
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, smOfGpu() / 10},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, smOfGpu() % 10},
      {CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT, machineHas("watchdog")},
      {CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, !machineHas("exclusive-managed")},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 2},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 2048},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR, 32},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, 228 << 10},
      {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, 65536}};
  return give(value, attributes->contains(attribute) ? attributes->at(attribute) : 0);
}

CUresult cuCtxSynchronize() {
  return traceDriver(CUPTI_DRIVER_TRACE_CBID_cuCtxSynchronize, 0, [] {
    return locked([](Device& gpu) {
      noteAllIdle();
      return gpu.spoilCaptures();
    });
  });
}

CUresult cuStreamCreateWithPriority(CUstream* stream, unsigned flags, int) {
  return locked([&](Device& gpu) { return give(stream, *gpu.streams.insert(new CUstream_st{flags}).first); });
}

CUresult cuStreamDestroy(CUstream stream) {
  return FAKE_TRACED(cuStreamDestroy_v2, (stream), [&] {
    return locked([&](Device& gpu) {
      gpu.streams.erase(stream);
      delete stream;
      return CUDA_SUCCESS;
    });
  });
}

CUresult cuStreamGetFlags(CUstream stream, unsigned* flags) { return give(flags, created(stream) ? stream->flags : 0); }
CUresult cuStreamGetId(CUstream stream, unsigned long long* id) {
  return give(id, reinterpret_cast<std::uintptr_t>(stream) % 1000);
}
CUresult cuStreamGetCtx(CUstream, CUcontext* context) { return give(context, theContext()); }
CUresult cuStreamQuery(CUstream stream) {
  return locked(
      [&](Device& gpu) { return gpu.isOccupied() && stream == gpu.occupier ? CUDA_ERROR_NOT_READY : waitFor(stream); });
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  return FAKE_TRACED(cuStreamWaitEvent, (stream, event, flags), [] { return CUDA_SUCCESS; });
}

CUresult cuStreamSynchronize(CUstream stream) {
  return FAKE_TRACED(cuStreamSynchronize, (stream), [&] { return waitFor(stream); });
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  return give(status,
              created(stream) && stream->capture ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE);
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  std::swap(*mode, captureMode);
  return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent* event, unsigned) { return give(event, new CUevent_st); }
CUresult cuEventDestroy(CUevent event) {
  delete event;
  return CUDA_SUCCESS;
}
// CUDA 12.0's headers do not declare it.
extern "C" CUresult cuCtxRecordEvent(CUcontext, CUevent event) {
  event->coversContext = true;
  return locked([](Device& gpu) { return gpu.spoilCaptures(); });
}
CUresult cuEventRecord(CUevent event, CUstream stream) {
  return FAKE_TRACED(cuEventRecord, (event, stream), [&] {
    event->stream = stream;
    return give(&event->recordedNs, symscope::agent::monotonicNs());
  });
}
// By name, because toolkits differ in which version the plain name stands for.
CUresult elapsedTime(float* milliseconds, CUevent start, CUevent end) asm("cuEventElapsedTime");
CUresult elapsedTime(float* milliseconds, CUevent start, CUevent end) {
  return give(milliseconds, static_cast<float>(end->recordedNs - start->recordedNs) / 1e6F);
}
CUresult cuEventSynchronize(CUevent event) {
  return FAKE_TRACED(cuEventSynchronize, (event), [] { return CUDA_SUCCESS; });
}
CUresult cuEventQuery(CUevent event) {
  return locked([&](Device& gpu) {
    const bool isPending = (event->coversContext && !isIdle()) || (gpu.isOccupied() && event->stream == gpu.occupier);
    return isPending ? CUDA_ERROR_NOT_READY : checkUnsafeCall();
  });
}
