#include "exposure.h"
#include "scene.h"

__global__ void developPrint(float light, float* result) { *result = light * exposure; }

void setExposureOfLibrary(float value) { cudaMemcpyToSymbol(exposure, &value, sizeof value); }

float developInLibrary(float light) {
  float* result = newResult<float>();
  developPrint<<<1, 1>>>(light, result);
  return fetch(result);
}
