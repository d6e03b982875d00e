// Counts the layer's own memory. Built with -rdynamic, these operators new and delete come before the real ones, and
// the MPI libraries, being C, do not use them.
#pragma once

#include "../../safety/programs/support.h"
//
#include <malloc.h>

static long layer_bytes, most_layer_bytes;

static void* counted(void* block) {
    layer_bytes += (long)malloc_usable_size(block);
    if (layer_bytes > most_layer_bytes) most_layer_bytes = layer_bytes;
    return block;
}

// The array and sized forms call these.
void* _Znwm(size_t bytes) { return counted(malloc(bytes)); }
void* _ZnwmSt11align_val_t(size_t bytes, size_t alignment) { return counted(memalign(alignment, bytes)); }
void _ZdlPv(void* block) { layer_bytes -= (long)malloc_usable_size(block), free(block); }
void _ZdlPvSt11align_val_t(void* block) { _ZdlPv(block); }

// A line of /proc/self/status, such as "RssAnon".
static inline long status_bytes(const char* name) {
    FILE* status = fopen("/proc/self/status", "r");
    long kibibytes = -1;
    for (char line[256]; fgets(line, sizeof line, status) != NULL;) {
        if (strncmp(line, name, strlen(name)) == 0) kibibytes = atol(line + strlen(name) + 1);
    }
    fclose(status);
    CHECK(kibibytes >= 0);
    return 1024 * kibibytes;
}
