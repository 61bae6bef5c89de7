// Heats a plate whose conductivity is the square root of its temperature. Halfway, the time step grows: to one that is
// still stable with the argument "stable", and otherwise to one that drives a cell below zero, and so to NaN.
#include <nvtx3/nvToolsExt.h>

#include <cmath>
#include <cstdio>
#include <cstring>

constexpr int kRows = 48;
constexpr int kColumns = 64;
constexpr int kSteps = 40;
constexpr int kProbes = 4;

struct Solver {
  float dt;
  float ambient;
  int sweeps;
};

struct Probe {
  int2 cell;
  struct {
    float now;
    float peak;
  } temperature;
};

__constant__ Solver solver;
__device__ float plate[kRows][kColumns];
__device__ Probe probes[kProbes] = {{{20, 16}, {}}, {{44, 30}, {}}, {{32, 24}, {}}, {{4, 4}, {}}};

__global__ void ignite() {
  const float x = threadIdx.x;
  const float y = blockIdx.x;
  plate[blockIdx.x][threadIdx.x] = solver.ambient + 3 * expf(-((x - 20) * (x - 20) + (y - 16) * (y - 16)) / 90) +
                                   2 * expf(-((x - 44) * (x - 44) + (y - 30) * (y - 30)) / 60);
}

__global__ void conduct() {
  __shared__ float old[kRows][kColumns];
  const int x = threadIdx.x;
  for (int sweep = 0; sweep < solver.sweeps; ++sweep) {
    for (int y = threadIdx.y; y < kRows; y += blockDim.y) {
      old[y][x] = plate[y][x];
    }
    __syncthreads();
    for (int y = threadIdx.y; y < kRows; y += blockDim.y) {
      const float around = old[max(y - 1, 0)][x] + old[min(y + 1, kRows - 1)][x] + old[y][max(x - 1, 0)] +
                           old[y][min(x + 1, kColumns - 1)];
      plate[y][x] = old[y][x] + solver.dt * sqrtf(old[y][x]) * (around - 4 * old[y][x]);
    }
    __syncthreads();
  }
}

__global__ void read_probes() {
  Probe& probe = probes[threadIdx.x];
  probe.temperature.now = plate[probe.cell.y][probe.cell.x];
  probe.temperature.peak = fmaxf(probe.temperature.peak, probe.temperature.now);
}

int main(int count, char** arguments) {
  const bool stable = count > 1 && std::strcmp(arguments[1], "stable") == 0;
  cudaStream_t solving = nullptr;
  cudaStream_t probing = nullptr;
  cudaStreamCreate(&solving);
  cudaStreamCreate(&probing);
  Solver chosen{0.05F, 1, 2};
  cudaMemcpyToSymbol(solver, &chosen, sizeof chosen);
  ignite<<<kRows, kColumns, 0, solving>>>();

  nvtxRangePushA("solve");
  for (int step = 0; step < kSteps; ++step) {
    nvtxRangePushA("step");
    if (step == kSteps / 2) {
      chosen.dt = stable ? 0.1F : 0.25F;
      chosen.sweeps = 4;
    }
    cudaMemcpyToSymbol(solver, &chosen, sizeof chosen);
    conduct<<<1, dim3(kColumns, 8), 0, solving>>>();
    cudaStreamSynchronize(solving);
    read_probes<<<1, kProbes, 0, probing>>>();
    cudaStreamSynchronize(probing);
    nvtxRangePop();
  }
  nvtxRangePop();

  static float result[kRows * kColumns];
  cudaMemcpyFromSymbol(result, plate, sizeof result);
  int broken = 0;
  for (const float cell : result) {
    broken += std::isnan(cell);
  }
  std::printf("%d cells are NaN\n", broken);
}
