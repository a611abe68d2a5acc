/* Convolution of volumes. Each tap's weights are [inputs][outputs], or [outputs][inputs] if it is transposed. */
#include "portable/core/window.h"

struct $kernel {
    struct mcucc_axis axes[3];
    int32_t batches, input_channels, output_channels;
    struct $arithmetic arithmetic;
};

/* The input position that tap k of an output position reads, or -1. */
static int32_t mcucc_voxel_$variant(const struct mcucc_axis *axis, int32_t position, int32_t k) {
    int32_t read = position + axis->padding - k * axis->dilation;
    if ($transposed && read % axis->stride) return -1;
    read = $transposed ? read / axis->stride : mcucc_tap(axis, position, k);
    return mcucc_inside(axis, read) ? read : -1;
}

/* Adds one window's products to `sums`. */
static void mcucc_gather_$variant(const struct $kernel *p, const mcucc_f32 *input, const void *weights, int32_t z,
                                  int32_t y, int32_t x, mcucc_f32 *sums) {
    const struct mcucc_axis *planes = &p->axes[0];
    const struct mcucc_axis *rows = &p->axes[1];
    const struct mcucc_axis *columns = &p->axes[2];
    const int32_t inputs = p->input_channels;
    const int32_t outputs = p->output_channels;
    for (int32_t kz = 0; kz < planes->kernel; kz++) {
        const int32_t plane = mcucc_voxel_$variant(planes, z, kz);
        for (int32_t ky = 0; ky < rows->kernel; ky++) {
            const int32_t row = mcucc_voxel_$variant(rows, y, ky);
            for (int32_t kx = 0; kx < columns->kernel; kx++) {
                const int32_t tap = ((kz * rows->kernel + ky) * columns->kernel + kx) * inputs * outputs;
                const int32_t column = mcucc_voxel_$variant(columns, x, kx);
                if ((plane < 0) || (row < 0) || (column < 0)) continue;
                const mcucc_f32 *voxel = input + ((plane * rows->input + row) * columns->input + column) * inputs;
                for (int32_t o = 0; o < outputs; o++) {
                    float sum = sums[o];
                    for (int32_t i = 0; i < inputs; i++) {
                        const int32_t at = tap + ($transposed ? o * inputs + i : i * outputs + o);
                        sum += voxel[i] * mcucc_weight_$math(&p->arithmetic, weights, at);
                    }
                    sums[o] = sum;
                }
            }
        }
    }
}

MCUCC_KERNEL void $kernel(const struct $kernel *p, const mcucc_f32 *input, const void *weights, const void *bias,
                          mcucc_f32 *output) {
    const int32_t volume = p->axes[0].input * p->axes[1].input * p->axes[2].input * p->input_channels;
    for (int32_t batch = 0; batch < p->batches; batch++) {
        for (int32_t z = 0; z < p->axes[0].output; z++) {
            for (int32_t y = 0; y < p->axes[1].output; y++) {
                for (int32_t x = 0; x < p->axes[2].output; x++) {
                    for (int32_t o = 0; o < p->output_channels; o++) output[o] = 0;
                    mcucc_gather_$variant(p, input, weights, z, y, x, output);
                    for (int32_t o = 0; o < p->output_channels; o++) {
                        output[o] = mcucc_finish_$math(&p->arithmetic, output[o], bias, o);
                    }
                    output += p->output_channels;
                }
            }
        }
        input += volume;
    }
}
