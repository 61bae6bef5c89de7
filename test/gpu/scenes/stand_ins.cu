// Host code that takes a symbol's stand-in for the symbol.
#include "scene.h"

struct Slice {
  int count;
  const float* first;
};

__device__ float samples[8];
__constant__ float taps[3];

__global__ void sumSlice(Slice slice, float* result) {
  for (int index = 0; index < slice.count; ++index) {
    *result += slice.first[index];
  }
}

__global__ void sumSamples(float* result) { *result = samples[0] + samples[7]; }
__global__ void sumTaps(float* result) { *result = taps[0] + taps[1] + taps[2]; }

static const float kSamples[8] = {1, 2, 3, 4, 5, 6, 7, 8};

static float* samplesOnDevice() {
  void* address = nullptr;
  cudaGetSymbolAddress(&address, samples);
  return static_cast<float*>(address);
}

SCENE(stand_in_inside_argument) {
  float* result = newResult<float>();
  cudaMemcpyToSymbol(samples, kSamples, sizeof kSamples);
  sumSlice<<<1, 1>>>({2, (broken ? samples : samplesOnDevice()) + 4}, result);
  return fetch(result) == 11;
}

SCENE(copy_to_stand_in) {
  float* result = newResult<float>();
  cudaMemcpy(broken ? samples : samplesOnDevice(), kSamples, sizeof kSamples, cudaMemcpyHostToDevice);
  sumSamples<<<1, 1>>>(result);
  return fetch(result) == 9;
}

SCENE(inferred_copy_to_stand_in) {
  float* result = newResult<float>();
  cudaMemcpyToSymbol(samples, kSamples, sizeof kSamples);
  sumSamples<<<1, 1>>>(result);
  const float louder[8] = {10, 0, 0, 0, 0, 0, 0, 20};
  cudaMemcpy(broken ? samples : samplesOnDevice(), louder, sizeof louder, cudaMemcpyDefault);
  sumSamples<<<1, 1>>>(result);
  return fetch(result) == 30;
}

SCENE(copy_from_stand_in) {
  float* backup = newResult<float>(8);
  cudaMemcpyToSymbol(samples, kSamples, sizeof kSamples);
  cudaMemcpy(backup, broken ? samples : samplesOnDevice(), sizeof kSamples, cudaMemcpyDefault);
  return fetch(backup + 2) == 3;
}

SCENE(late_assignment) {
  float* result = newResult<float>();
  cudaMemcpyToSymbol(taps, kSamples, sizeof taps);
  for (int step = 0; step < 20; ++step) {
    const float boost = 10;
    if (step == 15 && broken) {
      taps[1] = boost;
    } else if (step == 15) {
      cudaMemcpyToSymbol(taps, &boost, sizeof boost, sizeof(float));
    }
    sumTaps<<<1, 1>>>(result);
  }
  return fetch(result) == 14;
}

// Odd, but it works: the stand-in serves as the host's buffer, in both directions.
SCENE(staged_in_stand_in) {
  float* result = newResult<float>();
  taps[0] = taps[2] = 4;
  cudaMemcpyToSymbol(taps, taps, sizeof taps);
  sumTaps<<<1, 1>>>(result);
  cudaMemcpyToSymbol(samples, kSamples, sizeof kSamples);
  cudaMemcpyFromSymbol(samples, samples, sizeof samples);
  return fetch(result) == 8 && samples[3] == 4;
}
