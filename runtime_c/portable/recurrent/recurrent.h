/* A recurrent layer. Each time step multiplies the input and the hidden state by their weights, and then the cells turn
 * these two products into the next hidden state. */
#include "portable/core/copy.h"

/* Where a sequence's vectors are in a tensor, in elements. */
struct mcucc_timeline_$variant {
    int32_t start, batch, step;
};

struct $kernel {
    int32_t batches, steps, hidden_size, memory_size;
    int32_t gates; /* the number of elements reserved for one product's results */
    struct mcucc_timeline_$variant reads, writes;
    struct $input input;
    struct $recurrent recurrent;
    struct $cells cells;
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const $T *input, $T *output, $T *hidden, $Gate *memory,
                          $Gate *gates) {
    $Gate *from_hidden = gates + p->gates;
    $Gate *work = from_hidden + p->gates;
    for (int32_t batch = 0; batch < p->batches; batch++) {
        int32_t read = p->reads.start + batch * p->reads.batch;
        int32_t write = p->writes.start + batch * p->writes.batch;
        for (int32_t left = p->steps; left > 0; left--) {
            $input(&p->input, input + read, gates, work);
            $recurrent(&p->recurrent, hidden, from_hidden, work);
            $cells(&p->cells, gates, from_hidden, hidden, memory);
            mcucc_copy(hidden, output + write, p->hidden_size * (int32_t)sizeof *hidden);
            read += p->reads.step;
            write += p->writes.step;
        }
        if (memory != NULL) memory += p->memory_size;
        hidden += p->hidden_size;
    }
}
