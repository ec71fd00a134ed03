/* Usage: work UNITS. The time of the whole command is proportional to UNITS. */
#include <stdio.h>
#include <stdlib.h>

static unsigned table[1 << 14];

int main(int argc, char **argv) {
    unsigned x = 1;
    for (long n = atol(argv[argc - 1]) * 60000; n > 0; n--) {
        x = x * 1103515245u + 12345u;
        table[x >> 18] += x;
    }
    printf("%u\n", table[1]);
}
