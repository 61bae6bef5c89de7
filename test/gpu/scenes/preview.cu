#include "exposure.h"
#include "scene.h"

// Has nothing to do with its namesake in copies.cu.
static __device__ int tally;

__global__ void developThumbnail(float light, float* result) {
  *result = light * exposure;
  clipped += *result > 1;
}

__global__ void countPreview() { ++tally; }

void setExposureOfPreview(float value) { cudaMemcpyToSymbol(exposure, &value, sizeof value); }

float developPreview(float light) {
  float* result = newResult<float>();
  developThumbnail<<<1, 1>>>(light, result);
  return fetch(result);
}

int clippedInPreview() {
  int count = 0;
  cudaMemcpyFromSymbol(&count, clipped, sizeof count);
  return count;
}

int tallyPreview() {
  int count = 0;
  countPreview<<<1, 1>>>();
  cudaMemcpyFromSymbol(&count, tally, sizeof count);
  return count;
}
