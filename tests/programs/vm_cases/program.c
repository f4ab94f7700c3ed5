// Ways for a program to run and to end. It works at any address. The first data byte selects the case, and `n` is the
// little-endian number in the up to eight bytes that follow.
//
//    0  succeed
//    1  return custom error 42
//    2  panic with "attempt to add with overflow"
//    3  abort
//    4  failed CPI: transfer more lamports than exist        accounts: from (signer), to, System program
//    5  successful CPI: transfer n lamports, then log        accounts: the same
//    6  callx through a table: returns [n + 1, n * 2, n * n][n % 3]
//    7  callx through one register, n times: returns n if n is even, and 2 ** n if it is odd
//    8  recurse n calls deep: returns 1 + ... + n. The runtime allows 64 frames
//    9  fill a 256 KB heap with a pattern and verify it; error 43 if it changed. Needs that heap size
//   10  return the data that follows the selector
//   11  loop n times: returns 0 + ... + (n - 1)
//   12  access violation
//   13  endless loop
//   14  log HTML, Markdown and terminal escapes, then return error 42
//
// "Returns" is eight bytes of return data. Anything else gives error 1.
#include "math.h"
#include "system.h"

enum { UNKNOWN_CASE = 1, CHOSEN_ERROR = 42, HEAP_CHANGED = 43 };

// Hides a value from the optimizer, which would otherwise fold these cases away.
#define OPAQUE(variable) __asm__ volatile("" : "+r"(variable))

typedef u64 (*Step)(u64);

NOINLINE u64 increment(u64 n) { return n + 1; }
NOINLINE u64 twice(u64 n) { return n * 2; }
NOINLINE u64 square(u64 n) { return n * n; }

static const Step STEPS[] = {increment, twice, square};

NOINLINE u64 repeat(Step step, u64 value, u64 times) {
    OPAQUE(step);
    while (times--) value = step(value);
    return value;
}

NOINLINE u64 recurse(u64 depth) {
    if (depth == 0) return 0;
    volatile u64 on_stack = depth;
    u64 below = recurse(depth - 1);
    return below + on_stack;
}

NOINLINE u64 count_up(u64 times) {
    u64 sum = 0;
    for (u64 i = 0; i < times; i++) {
        sum += i;
        OPAQUE(sum);
    }
    return sum;
}

// This overwrites `ctx`.
NOINLINE u64 fill_heap(void) {
    const u64 words = 256 * 1024 / sizeof(u64), pattern = 0x9e3779b97f4a7c15;
    volatile u64 *heap = (u64 *)HEAP_START;
    for (u64 i = 0; i < words; i++) heap[i] = (i + 1) * pattern;
    for (u64 i = 0; i < words; i++)
        if (heap[i] != (i + 1) * pattern) return HEAP_CHANGED;
    return 0;
}

NOINLINE u64 transfer(u64 lamports) {
    if (ctx->account_count < 3) return UNKNOWN_CASE;
    system_transfer(ctx->accounts[0], ctx->accounts[1], lamports);
    LOG("transferred");
    return 0;
}

NOINLINE u64 answer(u64 value) {
    sol_set_return_data(&value, sizeof value);
    return 0;
}

u64 entrypoint(u8 *input) {
    deserialize(input);
    const u8 *selector = take_data(1);
    if (!selector) return UNKNOWN_CASE;
    u64 n = 0;
    sol_memcpy_(&n, ctx->data, min(ctx->data_len, sizeof n));
    switch (*selector) {
    case 0: return 0;
    case 1: return CHOSEN_ERROR;
    case 2: PANIC("attempt to add with overflow");
    case 3: abort();
    case 4: return transfer(~0ul);
    case 5: return transfer(n);
    case 6: return answer(STEPS[n % COUNT(STEPS)](n));
    case 7: return answer(repeat(n % 2 ? twice : increment, n % 2, n));
    case 8: return answer(recurse(n));
    case 9: return fill_heap();
    case 10: sol_set_return_data(ctx->data, ctx->data_len); return 0;
    case 11: return answer(count_up(n));
    case 12: return *(volatile u64 *)0x900000000;
    case 13:
        for (;;) OPAQUE(n);
    case 14:
        LOG("<script>alert(1)</script><img src=x onerror=alert(1)>");
        LOG("``` | [link](javascript:alert(1)) **bold** [bold red]markup[/]\n# heading");
        LOG("\x1b[2J\x1b[31mred\x1b]0;title\x07\r");
        return CHOSEN_ERROR;
    default: return UNKNOWN_CASE;
    }
}
