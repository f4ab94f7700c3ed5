// A program whose costs and executed lines are known. The first data byte selects the instruction; `n` is the second.
//
// A line that ends in "ok", "failing" or "never" is reached by a successful call, only by a failing one, or not at all,
// when the calls are walk(1), walk(2) and walk(3). With -DFIXED `ten` costs one unit less, and walk(0) returns data.
#include "solana.h"

enum { SPEND, WALK, SHOUT };

void sol_log_compute_units_(void);

// Each instruction is one unit, lddw included, and so is the exit.
#define NOP "r0 = r0\n"
#define WIDE "r0 = 0x123456789 ll\n"
#define RUN(code) __asm__ volatile(code ::: "r0")

NOINLINE void three(void) { RUN(NOP WIDE); }

NOINLINE void ten(void) {
#ifndef FIXED
    RUN(NOP);
#endif
    RUN(NOP NOP NOP NOP NOP NOP NOP WIDE);
}

// Two calls, one instruction and the exit.
NOINLINE void four_and_callees(void) {
    three();
    three();
    RUN(NOP);
}

NOINLINE u64 spend(u64 n) {
    void (*volatile through_pointer)(void) = three;
    Pubkey copy;
    for (u64 i = 0; i < n; i++) ten();
    four_and_callees();
    through_pointer();
    sol_memcpy_(&copy, ctx->program_id, sizeof copy); // 10 units
    sol_log_compute_units_();                         // 100 units
    return 0;
}

NOINLINE void stop_if(u64 condition) {
    if (condition) abort();
}

INLINE void inner(void) {
    RUN(NOP NOP); // ok
}

INLINE void outer(void) {
    inner(); // ok
}

INLINE void unused(void) {
    RUN(NOP WIDE NOP); // never
}

NOINLINE void uncalled(void) {
    RUN(WIDE WIDE); // never
}

NOINLINE u64 walk(volatile u64 n) {
    outer();      // ok
    if (n == 2) { // ok
        RUN(NOP); // failing
        return 7;
    }
    if (n == 3) {           // ok
        stop_if(n);         // failing
        RUN(NOP NOP WIDE);  // never
    }
    if (n == 4) {   // ok
        unused();   // never
        uncalled(); // never
    }
#ifdef FIXED
    if (n == 0) sol_set_return_data("new", 3);
#endif
    return 0;
}

NOINLINE u64 shout(void) {
    LOG("<script>document.title = 'run'</script><img src=x onerror=\"document.title = 'run'\">]]>");
    LOG("```\n# heading\n| [link](https://example.invalid) **bold** [bold red]markup[/]");
    LOG("\x1b[2J\x1b[31mred\x1b]0;title\x07\r\xc2\x9b");
    PANIC("<b>\x1b[31m*attempt*</b> to add with overflow");
}

u64 entrypoint(u8 *input) {
    deserialize(input);
    const u8 *data = take_data(2);
    if (!data) return 1;
    return data[0] == SPEND ? spend(data[1]) : data[0] == WALK ? walk(data[1]) : data[0] == SHOUT ? shout() : 1;
}
