// Symbols that exist more than once, and values that the compiler has copied.
#include "exposure.h"
#include "scene.h"

static __device__ int tally;
const __constant__ float fixed_rate = 0.25F;
__constant__ float open_rate = 0.25F;

__global__ void develop(float light, float* result) { *result = light * exposure; }
__global__ void countMain() { ++tally; }
__global__ void taxFixed(float price, float* result) { *result = price * fixed_rate; }
__global__ void taxOpen(float price, float* result) { *result = price * open_rate; }

static void setExposure(float value) { cudaMemcpyToSymbol(exposure, &value, sizeof value); }

static float developed(float light) {
  float* result = newResult<float>();
  develop<<<1, 1>>>(light, result);
  return fetch(result);
}

SCENE(library_copy) {
  setExposure(2);
  if (!broken) {
    setExposureOfLibrary(2);
  }
  return developed(3) == 6 && developInLibrary(4) == 8;
}

SCENE(stale_copy) {
  setExposure(2);
  setExposureOfPreview(2);
  const bool startsRight = developed(1) == 2 && developPreview(1) == 2;
  setExposure(5);
  if (!broken) {
    setExposureOfPreview(5);
  }
  return startsRight && developed(1) == 5 && developPreview(1) == 5;
}

SCENE(download_from_copy) {
  setExposureOfPreview(4);
  developPreview(1);
  int count = 0;
  if (broken) {
    cudaMemcpyFromSymbol(&count, clipped, sizeof count);
  } else {
    count = clippedInPreview();
  }
  return count == 1;
}

SCENE(unrelated_namesakes) {
  int count = 40;
  cudaMemcpyToSymbol(tally, &count, sizeof count);
  countMain<<<1, 1>>>();
  const int there = tallyPreview();
  cudaMemcpyFromSymbol(&count, tally, sizeof count);
  return count == 41 && there == 1;
}

SCENE(module_loaded_twice) {
  CUmodule first = loadModule("module.cubin");
  CUmodule second = loadModule("module.cubin");
  setGlobal(broken ? first : second, kBias, 11);
  return runOffset(second) == 111;
}

// With one GPU, a second context on it stands for a second device.
SCENE(other_context) {
  int devices = 0;
  cudaGetDeviceCount(&devices);
  CUmodule first = loadModule("module.cubin");
  setGlobal(first, kBias, 21);
  const int here = runOffset(first);
  CUcontext context = nullptr;
  DRIVER(cuCtxCreate)(&context, nullptr, 0, 1 % devices);
  CUmodule second = loadModule("module.cubin");
  if (!broken) {
    setGlobal(second, kBias, 21);
  }
  return here == 121 && runOffset(second) == 121;
}

SCENE(folded_scalar) {
  const float rate = 0.5F;
  float* result = newResult<float>();
  if (broken) {
    cudaMemcpyToSymbol(fixed_rate, &rate, sizeof rate);
    taxFixed<<<1, 1>>>(8, result);
  } else {
    cudaMemcpyToSymbol(open_rate, &rate, sizeof rate);
    taxOpen<<<1, 1>>>(8, result);
  }
  return fetch(result) == 4;
}
