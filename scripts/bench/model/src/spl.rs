//! SPL Token's addresses and account layouts.

use crate::{address, Account, Derive, Key, Vm, SOL};

pub const TOKEN: Key = address("TokenkegQfeZyiNwAJbNbGKPFXCWuBvf9Ss623VQ5DA");
pub const ASSOCIATED_TOKEN: Key = address("ATokenGPvbdGVxr1b2hvZbsiqW5xWH25efTNsLJA8knL");
pub const NATIVE_MINT: Key = address("So11111111111111111111111111111111111111112");

pub const MINT_SIZE: usize = 82;
pub const MINT_AUTHORITY: usize = 4;
pub const SUPPLY: usize = 36;
pub const DECIMALS: usize = 44;
pub const FREEZE_AUTHORITY: usize = 50;

pub const ACCOUNT_SIZE: usize = 165;
pub const MINT: usize = 0;
pub const OWNER: usize = 32;
pub const AMOUNT: usize = 64;
pub const DELEGATE: usize = 76;
pub const CLOSE_AUTHORITY: usize = 133;

pub const MULTISIG_SIZE: usize = 355;

const SOME: &[u8] = &[1, 0, 0, 0];

/// A mint whose `authority` both mints and freezes.
pub fn mint(authority: &Key, supply: u64, decimals: u8) -> Account {
    let data = [SOME, authority, &supply.to_le_bytes(), &[decimals, 1], SOME, authority];
    Account::rent_exempt(TOKEN, data.concat())
}

pub fn token_account(mint: &Key, owner: &Key, amount: u64) -> Account {
    let mut data = [&mint[..], owner, &amount.to_le_bytes(), &[0; 36], &[1]].concat();
    let native = *mint == NATIVE_MINT;
    if native {
        data.extend([SOME, &crate::rent(ACCOUNT_SIZE).to_le_bytes()].concat());
    }
    data.resize(ACCOUNT_SIZE, 0);
    let mut account = Account::rent_exempt(TOKEN, data);
    account.lamports += if native { amount } else { 0 };
    account
}

pub fn associated(derive: Derive, owner: &Key, mint: &Key) -> Key {
    derive(&[owner, &TOKEN, mint], &ASSOCIATED_TOKEN)
}

/// Creates the users and the mints, and gives each user `balance` of each. `holdings` is by user, then mint.
pub fn fund<const N: usize>(vm: &mut impl Vm, users: &[Key], mints: &[Key; N], holdings: &[[Key; N]], balance: u64) {
    for key in mints {
        vm.set_account(key, mint(&users[0], users.len() as u64 * balance, 6));
    }
    for (user, holdings) in users.iter().zip(holdings) {
        vm.set_account(user, Account::wallet(100 * SOL));
        for (holding, mint) in holdings.iter().zip(mints) {
            vm.set_account(holding, token_account(mint, user, balance));
        }
    }
}
