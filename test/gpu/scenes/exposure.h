// Each file that includes this gets its own copy of both.
#pragma once

static __constant__ float exposure;
static __device__ int clipped;

void setExposureOfPreview(float value);
float developPreview(float light);
int clippedInPreview();
int tallyPreview();

extern "C" void setExposureOfLibrary(float value);
extern "C" float developInLibrary(float light);
