// What the kernels of live.cu do, in a form that the fake driver can also run on the CPU.
#pragma once

#ifdef __CUDACC__
#define LIVE_SHARED __host__ __device__
#else
#define LIVE_SHARED
#endif

using Count = unsigned long long;

struct Params {
  float dt;
  int gain;
};

constexpr int kCells = 64;
constexpr int kLanes = 4;

LIVE_SHARED inline void applyTick(Count number, const Params& params, Count& ticks, Count& total, float* grid) {
  ++ticks;
  total += params.gain;
  grid[number % kCells] = static_cast<float>(number) * params.dt;
}
