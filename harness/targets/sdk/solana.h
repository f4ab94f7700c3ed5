// The Solana runtime as C sees it: types, syscalls, the entry point's input, errors, PDAs and CPIs.
#pragma once

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long u64;
typedef int i32;
typedef long i64;

#define PACKED __attribute__((packed, may_alias))
#define NOINLINE static __attribute__((noinline, unused))
// A call carries at most five arguments, so a function with more has to be inlined.
#define INLINE static inline __attribute__((always_inline))
#define COUNT(array) (sizeof(array) / sizeof *(array))

// EACH(F, a, b) is F(a) F(b), for up to 24 items.
#define EACH(F, ...) RESCAN(RESCAN(RESCAN(RESCAN(EACH_STEP(F, __VA_ARGS__)))))
#define EACH_STEP(F, first, ...) F(first) __VA_OPT__(EACH_AGAIN PARENS(F, __VA_ARGS__))
#define EACH_AGAIN() EACH_STEP
#define PARENS ()
#define RESCAN(...) SCAN(SCAN(SCAN(SCAN(SCAN(__VA_ARGS__)))))
#define SCAN(...) __VA_ARGS__
#define QUOTE(x) #x
#define QUOTE_VALUE(x) QUOTE(x)
#define HERE __FILE__ ":" QUOTE_VALUE(__LINE__)

typedef struct PACKED {
    u64 words[4];
} Pubkey;

typedef struct {
    const void *start;
    u64 length;
} Bytes;

#define TEXT(literal) ((Bytes){literal, sizeof(literal) - 1})
#define KEY(account) ((Bytes){(account)->key, sizeof(Pubkey)})
#define VALUE(lvalue) ((Bytes){&(lvalue), sizeof(lvalue)})

typedef struct {
    const Pubkey *key;
    u64 *lamports;
    u64 data_len;
    u8 *data;
    Pubkey *owner;
    u64 rent_epoch;
    bool is_signer, is_writable, executable;
} Account;

typedef struct {
    const Pubkey *key;
    bool is_writable, is_signer;
} Meta;

typedef struct {
    const Pubkey *program;
    const Meta *metas;
    u64 meta_count;
    Bytes data;
} Instruction;

typedef struct {
    u64 slot;
    i64 epoch_start_timestamp;
    u64 epoch, leader_schedule_epoch;
    i64 unix_timestamp;
} Clock;

void sol_log_(const void *text, u64 length);
void sol_log_pubkey(const Pubkey *key);
void sol_memcpy_(void *to, const void *from, u64 length);
void sol_memcmp_(const void *a, const void *b, u64 length, i32 *order);
void sol_set_return_data(const void *data, u64 length);
u64 sol_get_clock_sysvar(Clock *clock);
u64 sol_get_rent_sysvar(void *rent);
u64 sol_create_program_address(const Bytes *seeds, u64 count, const Pubkey *program, Pubkey *address);
u64 sol_try_find_program_address(const Bytes *seeds, u64 count, const Pubkey *program, Pubkey *address, u8 *bump);
u64 sol_invoke_signed_c(const Instruction *call, const Account *accounts, u64 count, const Bytes *signers, u64 signed_);
[[noreturn]] void sol_panic_(const char *file, u64 length, u64 line, u64 column);
[[noreturn]] void abort(void);

#define LOG(literal) sol_log_(literal, sizeof(literal) - 1)

// Logs what Rust's panic handler does.
#define PANIC(message)                                           \
    do {                                                         \
        LOG("panicked at " HERE ":5:\n" message);                \
        sol_panic_(__FILE__, sizeof(__FILE__) - 1, __LINE__, 5); \
    } while (0)

NOINLINE bool key_eq(const Pubkey *a, const Pubkey *b) {
    for (u64 i = 0; i < COUNT(a->words); i++)
        if (a->words[i] != b->words[i]) return false;
    return true;
}

INLINE bool bytes_eq(const void *a, const void *b, u64 length) {
    i32 order;
    sol_memcmp_(a, b, length, &order);
    return order == 0;
}

// The call in progress

#define HEAP_START 0x300000000
#define MAX_ACCOUNTS 255

typedef struct {
    const Pubkey *program_id;
    const u8 *data; // what is still unread
    u64 data_len;
    u64 account_count, accounts_taken, unique_count;
    Bytes error_origin;
    bool error_has_keys;
    Pubkey error_keys[2];
    Account *accounts[MAX_ACCOUNTS]; // a repeated account points to its first occurrence
    Account unique[MAX_ACCOUNTS];
} Context;

// Programs have no writable statics, so this lives at the start of the heap, which begins zeroed.
static Context *const ctx = (Context *)HEAP_START;

NOINLINE void deserialize(u8 *input) {
    enum { NOT_REPEATED = 0xff, ROOM_TO_GROW = 10240 };
    u64 count = *(u64 *)input, unique = 0;
    input += 8;
    for (u64 i = 0; i < count; i++) {
        if (input[0] != NOT_REPEATED) {
            ctx->accounts[i] = ctx->accounts[input[0]];
            input += 8;
            continue;
        }
        Account *account = ctx->accounts[i] = &ctx->unique[unique++];
        account->is_signer = *(bool *)(input + 1);
        account->is_writable = *(bool *)(input + 2);
        account->executable = *(bool *)(input + 3);
        account->key = (Pubkey *)(input + 8);
        account->owner = (Pubkey *)(input + 40);
        account->lamports = (u64 *)(input + 72);
        account->data_len = *(u64 *)(input + 80);
        account->data = input + 88;
        input = account->data + ((account->data_len + ROOM_TO_GROW + 7) & ~7ul) + sizeof account->rent_epoch;
    }
    ctx->account_count = count;
    ctx->unique_count = unique;
    ctx->data_len = *(u64 *)input;
    ctx->data = input + 8;
    ctx->program_id = (const Pubkey *)(ctx->data + ctx->data_len);
}

// The next `length` bytes of instruction data, or null.
INLINE const void *take_data(u64 length) {
    if (ctx->data_len < length) return nullptr;
    ctx->data_len -= length;
    ctx->data += length;
    return ctx->data - length;
}

// Errors

typedef struct {
    u64 code;
    Bytes description;
} Error;

typedef const Error *Result;
#define OK nullptr

#define ERROR(name, number, message)                                                     \
    static const char name##Description[] =                                              \
        "Error Code: " #name ". Error Number: " #number ". Error Message: " message "."; \
    static const Error name = {number, {name##Description, sizeof name##Description - 1}}

#define TRY(call)                  \
    do {                           \
        Result error_ = (call);    \
        if (error_) return error_; \
    } while (0)

#define FAIL_FROM(origin, error) return ctx->error_origin = TEXT(origin), (error)

#define REQUIRE(condition, error)                               \
    do {                                                        \
        if (!(condition)) FAIL_FROM("thrown in " HERE, &error); \
    } while (0)

// Sysvars

NOINLINE u64 current_slot(void) {
    Clock clock;
    sol_get_clock_sysvar(&clock);
    return clock.slot;
}

NOINLINE i64 current_time(void) {
    Clock clock;
    sol_get_clock_sysvar(&clock);
    return clock.unix_timestamp;
}

NOINLINE u64 rent_exempt_minimum(u64 size) {
    // The number of years is a double, which clusters set to 1 or 2.
    const u64 one_year = 0x3ff0000000000000, overhead = 128;
    struct {
        u64 lamports_per_byte_year, years, burn_percent;
    } rent;
    sol_get_rent_sysvar(&rent);
    return (overhead + size) * rent.lamports_per_byte_year * (rent.years == one_year ? 1 : 2);
}

// Program-derived addresses

typedef struct {
    Bytes parts[5]; // the last one in use is the bump
    u64 count;
    u8 bump;
} Seeds;

#define SEEDS(name, ...)                                     \
    Seeds name = {.parts = {__VA_ARGS__, VALUE(name.bump)}}; \
    name.count = COUNT(((Bytes[]){__VA_ARGS__})) + 1

// Finds the canonical bump and stores it in `seeds`.
INLINE void find_address(Seeds *seeds, Pubkey *address) {
    sol_try_find_program_address(seeds->parts, seeds->count - 1, ctx->program_id, address, &seeds->bump);
}

INLINE bool create_address(const Seeds *seeds, Pubkey *address) {
    return sol_create_program_address(seeds->parts, seeds->count, ctx->program_id, address) == 0;
}

// Cross-program invocation

#define READS(account) ((Meta){(account)->key, false, false})
#define WRITES(account) ((Meta){(account)->key, true, false})
#define SIGNS(account) ((Meta){(account)->key, false, true})
#define WRITES_AND_SIGNS(account) ((Meta){(account)->key, true, true})
#define AS_RECEIVED(account) ((Meta){(account)->key, (account)->is_writable, (account)->is_signer})

// `signer` may be null. If the callee fails, so does the transaction, and this does not return.
NOINLINE void invoke(const Instruction *call, const Seeds *signer) {
    Bytes seeds = {};
    if (signer) seeds = (Bytes){signer->parts, signer->count};
    sol_invoke_signed_c(call, ctx->unique, ctx->unique_count, &seeds, signer != nullptr);
}

#define INVOKE(program, data, signer, ...)                                      \
    do {                                                                        \
        Meta metas_[] = {__VA_ARGS__};                                          \
        invoke(&(Instruction){program, metas_, COUNT(metas_), data}, (signer)); \
    } while (0)
