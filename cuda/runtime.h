// The CUDA runtime behind the module's table.
#pragma once

#include <cuda_runtime_api.h>

#include "engine/gpu/module.h"

struct GpuStream {
    cudaStream_t stream;
    cudaError_t error; // the first since the last finish()
    int processors;
};

#ifdef __cplusplus
extern "C" const GpuRuntime gpu_runtime;
#else
extern const GpuRuntime gpu_runtime;
#endif
