// Pyth prices, from a legacy v2 price account or a PriceUpdateV2 account.
#pragma once
#include "solana.h"

// FsJ3A3u2vn5cTVofAjvy6y5kwABJAqYWpe4975bi2epH
static const Pubkey PYTH_ORACLE = {{0x9f3b9ce4e1ebe5dc, 0x9ea9504c54b54c11, 0x5a79563fd692d6c0, 0xe28bead983ac29e0}};
// rec5EKMGg6MxZYaMdyBfgwp4d5rB9T1VQH5pJv5LtFJ
static const Pubkey PYTH_RECEIVER = {{0x48a6f752bbfab70c, 0x908b019a7d315bbb, 0x01fefa744702cb57, 0x815838cc98dfc4e6}};

#define PRICE_EXPONENT (-8)
#define PRICE_ONE 100000000
#define MAX_PRICE_AGE_SLOTS 100
#define MAX_CONFIDENCE_PERCENT 10

typedef struct {
    u64 value, confidence, slot;
} Price;

typedef struct PACKED {
    u32 magic, version, account_type, size, price_type;
    i32 exponent;
    u8 unused[184];
    i64 price;
    u64 confidence;
    u32 status, corporate_action;
    u64 publish_slot;
} LegacyPrice;

typedef struct PACKED {
    u64 tag;
    Pubkey write_authority;
    u8 verification_level;
    u8 feed_id[32];
    i64 price;
    u64 confidence;
    i32 exponent;
    i64 publish_time, previous_publish_time, ema_price;
    u64 ema_confidence, posted_slot;
} PriceUpdate;

INLINE bool read_legacy_price(const Account *account, Price *price) {
    const u32 magic = 0xa1b2c3d4, price_account = 3, trading = 1;
    const LegacyPrice *feed = (const LegacyPrice *)account->data;
    if (account->data_len < sizeof *feed || feed->magic != magic || feed->account_type != price_account) return false;
    *price = (Price){feed->price, feed->confidence, feed->publish_slot};
    return feed->status == trading && feed->exponent == PRICE_EXPONENT && feed->price > 0;
}

INLINE bool read_price_update(const Account *account, Price *price) {
    const u64 tag = 0xcdf47e9d6323f122, fully_verified = 1;
    const PriceUpdate *feed = (const PriceUpdate *)account->data;
    if (account->data_len < sizeof *feed || feed->tag != tag) return false;
    *price = (Price){feed->price, feed->confidence, feed->posted_slot};
    return feed->verification_level == fully_verified && feed->exponent == PRICE_EXPONENT && feed->price > 0;
}

// False unless Pyth owns the account and it holds a positive price. Age and confidence are left to the caller.
NOINLINE bool read_price(const Account *account, Price *price) {
    if (key_eq(account->owner, &PYTH_RECEIVER)) return read_price_update(account, price);
    return key_eq(account->owner, &PYTH_ORACLE) && read_legacy_price(account, price);
}

INLINE bool is_fresh(const Price *price) { return (i64)(current_slot() - price->slot) <= MAX_PRICE_AGE_SLOTS; }

INLINE bool is_confident(const Price *price) {
    return price->confidence <= price->value / (100 / MAX_CONFIDENCE_PERCENT);
}
