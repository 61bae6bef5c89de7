// NaNs and infinities in buffers, that matter and that do not.
#include <cuda_fp16.h>

#include "buffer_scene.h"

__global__ void fillWith(float* cells, float value) { cells[threadNumber()] = value; }

__global__ void drain(float* density, const float* speed, size_t sink, float floor) {
  const size_t cell = threadNumber();
  density[cell] += 0 * speed[cell];
  if (cell == sink && density[cell] > floor) {
    density[cell] -= 1.0F / 2048;
  }
}

__global__ void soundSpeed(const float* density, float* speed) {
  speed[threadNumber()] = sqrtf(density[threadNumber()]);
}

// Buffers of 16 MiB, so only digests are kept. The density passes zero in step 2,049.
SCENE(simulation_goes_nan) {
  constexpr size_t kCells = size_t{4} << 20;
  auto* density = allocated<float>(kCells);
  auto* speed = newResult<float>(kCells);
  fillWith<<<blocksFor(kCells), kBlock>>>(density, 1);
  for (int step = 0; step < 2100; ++step) {
    drain<<<blocksFor(kCells), kBlock>>>(density, speed, 1'234'567, broken ? -1 : 0.9F);
    soundSpeed<<<blocksFor(kCells), kBlock>>>(density, speed);
  }
  return areFinite(downloaded(density, kCells));
}

__global__ void smoothField(const float* from, float* to, float rate, size_t count) {
  const size_t at = threadNumber();
  to[at] = from[at] + rate * (from[(at + 1) % count] + from[(at + count - 1) % count] - 2 * from[at]);
}

// Past a rate of a half, the scheme is unstable.
SCENE(unstable_scheme) {
  constexpr size_t kCells = size_t{2} << 20;
  std::vector<float> start(kCells);
  start[70'000] = 1;
  float* from = uploaded(start);
  auto* to = allocated<float>(kCells);
  for (int step = 0; step < 120; ++step) {
    smoothField<<<blocksFor(kCells), kBlock>>>(from, to, broken ? 1.5F : 0.25F, kCells);
    std::swap(from, to);
  }
  return areFinite(downloaded(from, kCells));
}

__global__ void exponentiate(const float* logits, __half* weights, float shift) {
  weights[threadIdx.x] = __float2half(expf(logits[threadIdx.x] - shift));
}

__global__ void normalise(const __half* weights, float* chances) {
  float total = 0;
  for (unsigned at = 0; at < blockDim.x; ++at) {
    total += __half2float(weights[at]);
  }
  chances[threadIdx.x] = __half2float(weights[threadIdx.x]) / total;
}

SCENE(half_overflows) {
  auto* weights = allocated<__half>(4);
  auto* chances = allocated<float>(4);
  exponentiate<<<1, 4>>>(uploaded<float>({1, 3, 12, 2}), weights, broken ? 0 : 12);
  normalise<<<1, 4>>>(weights, chances);
  return areFinite(downloaded(chances, 4));
}

__global__ void withdraw(double* stock, double amount) { stock[threadIdx.x] -= threadIdx.x == 9 ? amount : 0; }
__global__ void logarithm(const double* stock, double* logs) { logs[threadIdx.x] = log(stock[threadIdx.x]); }
__global__ void accumulate(const double* logs, double* totals) { totals[threadIdx.x] += logs[threadIdx.x]; }

SCENE(nan_in_replay) {
  double* stock = uploaded(std::vector<double>(32, 10));
  auto* logs = allocated<double>(32);
  auto* totals = newResult<double>(32);
  cudaStream_t stream = nonBlockingStream();
  cudaDeviceSynchronize();
  cudaGraphExec_t executable = captured(stream, [&] {
    withdraw<<<1, 32, 0, stream>>>(stock, broken ? 3 : 1);
    logarithm<<<1, 32, 0, stream>>>(stock, logs);
    accumulate<<<1, 32, 0, stream>>>(logs, totals);
  });
  for (int replay = 0; replay < 6; ++replay) {
    cudaGraphLaunch(executable, stream);
  }
  cudaStreamSynchronize(stream);
  return areFinite(downloaded(totals, 32));
}

// The result reaches the host by way of a copy on the GPU.
SCENE(nan_copied_on) {
  double* stock = uploaded(std::vector<double>(32, 2));
  auto* logs = allocated<double>(32);
  auto* kept = allocated<double>(32);
  auto* totals = newResult<double>(32);
  withdraw<<<1, 32>>>(stock, broken ? 3 : 1);
  logarithm<<<1, 32>>>(stock, logs);
  cudaMemcpy(kept, logs, 32 * sizeof(double), cudaMemcpyDeviceToDevice);
  accumulate<<<1, 32>>>(kept, totals);
  return areFinite(downloaded(totals, 32));
}

__global__ void maskFuture(float* scores) {
  scores[threadNumber()] = threadIdx.x > blockIdx.x ? -INFINITY : scores[threadNumber()];
}

__global__ void attend(const float* scores, float* sums) {
  float sum = 0;
  for (unsigned at = 0; at < blockDim.x; ++at) {
    sum += expf(scores[threadIdx.x * blockDim.x + at]);
  }
  sums[threadIdx.x] = sum;
}

SCENE(attention_mask) {
  float* scores = uploaded(std::vector<float>(64 * 64, 0.5F));
  auto* sums = allocated<float>(64);
  maskFuture<<<64, 64>>>(scores);
  attend<<<1, 64>>>(scores, sums);
  return areFinite(downloaded(sums, 64));
}

__global__ void backward(const float* parameters, __half* gradients, float scale) {
  gradients[threadIdx.x] = __float2half(parameters[threadIdx.x] * scale);
}

__global__ void unscale(const __half* gradients, float* steps, float scale, int* hasOverflowed) {
  const float gradient = __half2float(gradients[threadIdx.x]) / scale;
  steps[threadIdx.x] = gradient / sqrtf(gradient * gradient + 1);
  if (!isfinite(gradient)) {
    *hasOverflowed = 1;
  }
}

__global__ void descend(float* parameters, const float* steps) { parameters[threadIdx.x] -= steps[threadIdx.x] / 8; }

// The first steps overflow, and are skipped.
SCENE(loss_scaling) {
  float* parameters = uploaded(std::vector<float>(64, 4));
  auto* gradients = allocated<__half>(64);
  auto* steps = allocated<float>(64);
  auto* hasOverflowed = allocated<int>(1);
  float scale = 65536;
  for (int step = 0; step < 8; ++step) {
    cudaMemset(hasOverflowed, 0, sizeof(int));
    backward<<<1, 64>>>(parameters, gradients, scale);
    unscale<<<1, 64>>>(gradients, steps, scale, hasOverflowed);
    if (fetch(hasOverflowed) != 0) {
      scale /= 2;
    } else {
      descend<<<1, 64>>>(parameters, steps);
    }
  }
  return scale == 8192 && areFinite(downloaded(parameters, 64));
}

__global__ void startSearch(float* costs) { costs[threadIdx.x] = threadIdx.x == 0 ? 0 : INFINITY; }
__global__ void reach(float* costs, int node) { costs[node] = fminf(costs[node], costs[node - 1] + 1); }

SCENE(unreachable_nodes) {
  auto* costs = allocated<float>(16);
  startSearch<<<1, 16>>>(costs);
  for (int node = 1; node < 12; ++node) {
    reach<<<1, 1>>>(costs, node);
  }
  const std::vector<float> result = downloaded(costs, 16);
  return result[11] == 11 && std::isinf(result[15]);
}

__global__ void sumThrough(const float* values, float* workspace, float* total) {
  workspace[threadIdx.x] = values[threadIdx.x] * 2;
  atomicAdd(total, workspace[threadIdx.x]);
}

// Half of the workspace is never used, and holds what an earlier allocation left there.
SCENE(garbage_in_workspace) {
  const float* values = uploaded(std::vector<float>(64, 1));
  auto* total = newResult<float>();
  auto* earlier = allocated<int>(128);
  cudaMemset(earlier, 0xFF, 128 * sizeof(int));
  cudaFree(earlier);
  sumThrough<<<1, 64>>>(values, allocated<float>(128), total);
  return fetch(total) == 128;
}

extern "C" __global__ void markMissing(void* indexes) {
  static_cast<long long*>(indexes)[threadIdx.x] = threadIdx.x % 2 == 0 ? -1LL : threadIdx.x;
}

// The bits of -1 are those of a NaN, and nothing tells this buffer's type.
SCENE(minus_one_without_type) {
  auto* indexes = newResult<long long>(64);
  markMissing<<<1, 64>>>(indexes);
  return downloaded(indexes, 64)[2] == -1;
}
