// Calls that fail.
#include "scene.h"

__device__ int visitors;
__constant__ int thresholds[4];

__global__ void admit() { atomicAdd(&visitors, 1); }
__global__ void pick(int index, int* result) { *result = thresholds[index]; }

static int picked(int index) {
  int* result = newResult<int>();
  pick<<<1, 1>>>(index, result);
  return fetch(result);
}

static const int kLevels[4] = {3, 5, 8, 13};

SCENE(quoted_name) {
  int count = 0;
  admit<<<1, 12>>>();
  if (broken) {
    cudaMemcpyFromSymbol(&count, "visitors", sizeof count);
  } else {
    cudaMemcpyFromSymbol(&count, visitors, sizeof count);
  }
  return count == 12;
}

SCENE(address_of_for_lookup) {
  void* address = nullptr;
  if ((broken ? cudaGetSymbolAddress(&address, &thresholds) : cudaGetSymbolAddress(&address, thresholds)) == 0) {
    cudaMemcpy(address, kLevels, sizeof kLevels, cudaMemcpyHostToDevice);
  }
  return picked(1) == 5;
}

SCENE(element_as_symbol) {
  if (broken) {
    cudaMemcpyToSymbol(thresholds[2], &kLevels[2], sizeof(int));
  } else {
    cudaMemcpyToSymbol(thresholds, &kLevels[2], sizeof(int), 2 * sizeof(int));
  }
  return picked(2) == 8;
}

SCENE(device_address_as_symbol) {
  int* address = nullptr;
  cudaGetSymbolAddress(reinterpret_cast<void**>(&address), thresholds);
  if (broken) {
    cudaMemcpyToSymbol(address, kLevels, sizeof kLevels);
  } else {
    cudaMemcpy(address, kLevels, sizeof kLevels, cudaMemcpyHostToDevice);
  }
  return picked(3) == 13;
}

SCENE(offset_past_end) {
  for (int index = 0; index < 4; ++index) {
    cudaMemcpyToSymbol(thresholds, &kLevels[index], sizeof(int), (broken ? index + 1 : index) * sizeof(int));
  }
  return picked(3) == 13;
}

SCENE(wrong_direction) {
  cudaMemcpyToSymbol(thresholds, kLevels, sizeof kLevels, 0, broken ? cudaMemcpyDeviceToHost : cudaMemcpyHostToDevice);
  return picked(0) == 3;
}

SCENE(mangled_lookup) {
  CUmodule module = loadModule("module.cubin");
  setGlobal(module, broken ? "tuning::bias" : kBias, 7);
  return runOffset(module) == 107;
}

// The correct one asks for an optional variable that this module does not have.
SCENE(misspelt_lookup) {
  CUmodule module = loadModule("module.cubin");
  setGlobal(module, broken ? "window_widht" : "debug_level", 9);
  if (!broken) {
    setGlobal(module, "window_width", 9);
  }
  return runOffset(module) == 109;
}

// The correct one falls back on code that fits.
SCENE(foreign_cubin) {
  CUmodule module = loadModule("module-foreign.cubin");
  if (module == nullptr && !broken) {
    module = loadModule("module.cubin");
  }
  return module != nullptr && runOffset(module) == 100;
}
