// Checked and 128-bit arithmetic. The upper-case forms return the program's own MathOverflow error.
#pragma once
#include "solana.h"

#define BPS 10000

typedef struct {
    u64 low, high;
} U128;

typedef enum { DOWN, UP } Rounding;

INLINE u64 min(u64 a, u64 b) { return a < b ? a : b; }
INLINE u64 saturating_sub(u64 a, u64 b) { return a - min(a, b); }

INLINE U128 wide_mul(u64 a, u64 b) {
    u64 a0 = (u32)a, a1 = a >> 32, b0 = (u32)b, b1 = b >> 32;
    // Without the barrier LLVM recognises the product and calls __multi3, which does not exist here.
    __asm__("" : "+r"(a0), "+r"(a1), "+r"(b0), "+r"(b1));
    u64 inner = a1 * b0 + (a0 * b0 >> 32), outer = a0 * b1 + (u32)inner;
    return (U128){a * b, a1 * b1 + (inner >> 32) + (outer >> 32)};
}

// a * b / divisor. False if the divisor is zero or the result does not fit.
NOINLINE bool mul_div(u64 a, u64 b, u64 divisor, Rounding rounding, u64 *result) {
    U128 product = wide_mul(a, b);
    if (product.high >= divisor) return false;
    u64 quotient = product.low, remainder = product.high;
    if (remainder == 0) {
        remainder = quotient % divisor;
        quotient /= divisor;
    } else {
        for (u64 bit = 0; bit < 64; bit++) {
            u64 carry = remainder >> 63;
            remainder = remainder << 1 | quotient >> 63;
            quotient <<= 1;
            if (carry || remainder >= divisor) {
                remainder -= divisor;
                quotient |= 1;
            }
        }
    }
    *result = quotient + (rounding == UP && remainder);
    return *result >= quotient;
}

#define ADD(a, b)                                                    \
    ({                                                               \
        u64 sum_;                                                    \
        REQUIRE(!__builtin_add_overflow(a, b, &sum_), MathOverflow); \
        sum_;                                                        \
    })

#define SUB(a, b)                                                           \
    ({                                                                      \
        u64 difference_;                                                    \
        REQUIRE(!__builtin_sub_overflow(a, b, &difference_), MathOverflow); \
        difference_;                                                        \
    })

#define MUL_DIV(a, b, divisor, rounding)                                     \
    ({                                                                       \
        u64 quotient_;                                                       \
        REQUIRE(mul_div(a, b, divisor, rounding, &quotient_), MathOverflow); \
        quotient_;                                                           \
    })

// Rust's `+` and `/` with overflow checks on.

#define ADD_OR_PANIC(a, b)                                                              \
    ({                                                                                  \
        u64 sum_;                                                                       \
        if (__builtin_add_overflow(a, b, &sum_)) PANIC("attempt to add with overflow"); \
        sum_;                                                                           \
    })

#define DIV_OR_PANIC(a, b)                                     \
    ({                                                         \
        u64 divisor_ = (b);                                    \
        if (divisor_ == 0) PANIC("attempt to divide by zero"); \
        (a) / divisor_;                                        \
    })
