//! SPL Token: all 28 instructions, over three users, a multisig, wrapped SOL and blank accounts.

use crate::record::{expect, send};
use crate::spl::{self, *};
use crate::{amount, keys, read, write, Account, Derive, Key, Meta, Model, Vm, RENT, SOL};

const BALANCE: u64 = 100_000;

pub struct Token {
    /// Three wallets, then a 2-of-3 multisig of them.
    users: [Key; 4],
    /// Two mints, wrapped SOL and a blank.
    mints: [Key; 4],
    /// Four of the first mint, two of the second, two of wrapped SOL and two blanks.
    accounts: [Key; 10],
    blank_multisig: Key,
}

impl Model for Token {
    fn new(_: Key, _: Derive) -> Self {
        let [first, second, blank] = keys(2);
        Self {
            users: keys(1),
            mints: [first, second, NATIVE_MINT, blank],
            accounts: keys(3),
            blank_multisig: keys::<1>(4)[0],
        }
    }

    fn setup(&self, vm: &mut impl Vm) {
        let Self { users, mints, accounts, .. } = self;
        let blank = |size| Account::rent_exempt(TOKEN, vec![0; size]);
        for user in &users[..3] {
            vm.set_account(user, Account::wallet(100 * SOL));
        }
        let mut multisig = blank(MULTISIG_SIZE);
        multisig.data[..99].copy_from_slice(&[&[2, 3, 1], users[..3].as_flattened()].concat());
        vm.set_account(&users[3], multisig);
        vm.set_account(&self.blank_multisig, blank(MULTISIG_SIZE));
        vm.set_account(&mints[0], spl::mint(&users[0], 4 * BALANCE, 6));
        vm.set_account(&mints[1], spl::mint(&users[3], 2 * BALANCE, 0));
        vm.set_account(&mints[2], spl::mint(&users[0], 0, 9));
        vm.set_account(&mints[3], blank(MINT_SIZE));
        for (index, mint) in [0, 0, 0, 0, 1, 1, 2, 2].into_iter().enumerate() {
            vm.set_account(&accounts[index], token_account(&mints[mint], &users[index % 4], BALANCE));
        }
        for account in &accounts[8..] {
            vm.set_account(account, blank(ACCOUNT_SIZE));
        }
    }

    fn check(&self, vm: &mut impl Vm) {
        let accounts = self.accounts.map(|key| vm.account(&key));
        for mint in &self.mints[..2] {
            let holders = accounts.iter().filter(|account| account.field(MINT) == *mint);
            let held: u128 = holders.map(|account| u128::from(account.u64(AMOUNT))).sum();
            expect(held == vm.account(mint).u64(SUPPLY).into(), "supply");
        }
    }
}

/// An instruction's accounts and data.
type Call = (Vec<Meta>, Vec<u8>);

fn submit(vm: &mut impl Vm, (metas, data): Call) -> bool {
    send(vm, &TOKEN, &metas, &data)
}

fn with_amount(tag: u8, amount: u64) -> Vec<u8> {
    [&[tag][..], &amount.to_le_bytes()].concat()
}

impl Token {
    fn account(&self, vm: &mut impl Vm, index: u64) -> (Key, Account) {
        let key = self.accounts[index as usize];
        (key, vm.account(&key))
    }

    /// `choice` in `0..16`: mostly the account's own mint, else any.
    fn mint_of(&self, account: &Account, choice: u64) -> Key {
        match choice {
            12.. => self.mints[choice as usize - 12],
            _ => account.field(MINT),
        }
    }

    /// `choice` in `0..20`: half the time an account of the same mint as `source`, else any.
    fn destination(&self, source: u64, choice: u64) -> Key {
        let index = match (choice, source) {
            (10.., _) => choice - 10,
            (_, 0..4) => choice % 4,
            _ => source & !1 | choice & 1,
        };
        self.accounts[index as usize]
    }

    /// Appends the authority. `who` in `0..16`: mostly `rightful`, else any user, or a signature short.
    fn authorized(&self, metas: &[Meta], rightful: Key, who: u64) -> Vec<Meta> {
        let (key, signs) = match who {
            10 => (rightful, false),
            11..15 => (self.users[who as usize - 11], true),
            _ => (rightful, true),
        };
        // An authority that is not set reads as the system program, which cannot sign.
        let key = if key == crate::SYSTEM { self.users[0] } else { key };
        let mut metas = metas.to_vec();
        if key == self.users[3] {
            metas.extend([read(key), read(self.users[0]).signed(true), read(self.users[2]).signed(signs)]);
        } else {
            metas.push(read(key).signed(signs));
        }
        metas
    }

    /// As `authorized`, for instructions that the account's delegate may sign too.
    fn spender(&self, metas: &[Meta], account: &Account, who: u64) -> Vec<Meta> {
        let delegated = account.u8(DELEGATE - 4) == 1 && who % 2 == 1;
        self.authorized(metas, account.field(if delegated { DELEGATE } else { OWNER }), who)
    }

    /// `checked` in `0..8`: the plain instruction, or its checked twin, rarely with wrong decimals.
    fn checked(vm: &mut impl Vm, tags: [u8; 2], amount: u64, mint: &Key, checked: u64) -> Vec<u8> {
        let mut data = with_amount(tags[usize::from(checked >= 4)], amount);
        if checked >= 4 {
            data.push(vm.account(mint).u8(DECIMALS).wrapping_add(u8::from(checked == 6)));
        }
        data
    }

    fn transfer(&self, vm: &mut impl Vm, [source, to, mint, who, value, checked]: [u64; 6]) -> Call {
        let (key, account) = self.account(vm, source);
        let mint = self.mint_of(&account, mint);
        let mut metas = vec![write(key), write(self.destination(source, to))];
        if checked >= 4 {
            metas.insert(1, read(mint));
        }
        let data = Self::checked(vm, [3, 12], amount(value, account.u64(AMOUNT)), &mint, checked);
        (self.spender(&metas, &account, who), data)
    }

    pub fn action_transfer(&self, vm: &mut impl Vm, choices: [u64; 6]) -> bool {
        let call = self.transfer(vm, choices);
        submit(vm, call)
    }

    pub fn action_batch(&self, vm: &mut impl Vm, [source, to, who, value, count, cut]: [u64; 6]) -> bool {
        let (mut metas, mut data) = (Vec::new(), vec![255]);
        for index in 0..count {
            let (inner, bytes) = self.transfer(vm, [(source + index) % 8, to, 0, who, value, index * 2]);
            data.extend([inner.len() as u8, bytes.len() as u8]);
            data.extend(bytes);
            metas.extend(inner);
        }
        match cut {
            5 => drop(metas.pop()),
            6 => drop(data.pop()),
            _ => {}
        }
        submit(vm, (metas, data))
    }

    pub fn action_initialize_mint(
        &self,
        vm: &mut impl Vm,
        [mint, decimals, authority, freezer, version]: [u64; 5],
    ) -> bool {
        let mut metas = vec![write(self.mints[mint.min(3) as usize])];
        metas.extend((version == 0).then_some(read(RENT)));
        let mut data = vec![[0, 20][version as usize], decimals as u8];
        data.extend(self.users[authority as usize]);
        data.extend(self.optional_user(freezer));
        submit(vm, (metas, data))
    }

    fn optional_user(&self, choice: u64) -> Vec<u8> {
        let user = self.users.get(choice as usize);
        user.map_or(vec![0], |user| [&[1][..], user].concat())
    }

    pub fn action_initialize_account(&self, vm: &mut impl Vm, [account, mint, owner, version]: [u64; 4]) -> bool {
        let owner = self.users[owner as usize];
        let mut metas = vec![write(self.accounts[account as usize]), read(self.mints[mint as usize])];
        let mut data = vec![[1, 16, 18][version as usize]];
        match version {
            0 => metas.push(read(owner)),
            _ => data.extend(owner),
        }
        metas.extend((version < 2).then_some(read(RENT)));
        submit(vm, (metas, data))
    }

    pub fn action_initialize_multisig(&self, vm: &mut impl Vm, [required, signers, version]: [u64; 3]) -> bool {
        let mut metas = vec![write(self.blank_multisig)];
        metas.extend((version == 0).then_some(read(RENT)));
        metas.extend(self.users[..3].iter().cycle().take(signers as usize).map(|key| read(*key)));
        submit(vm, (metas, vec![[2, 19][version as usize], required as u8]))
    }

    pub fn action_approve(&self, vm: &mut impl Vm, [source, delegate, mint, who, value, checked]: [u64; 6]) -> bool {
        let (key, account) = self.account(vm, source);
        let mint = self.mint_of(&account, mint);
        let mut metas = vec![write(key), read(self.users[delegate as usize])];
        if checked >= 4 {
            metas.insert(1, read(mint));
        }
        let data = Self::checked(vm, [4, 13], amount(value, account.u64(AMOUNT)), &mint, checked);
        submit(vm, (self.authorized(&metas, account.field(OWNER), who), data))
    }

    pub fn action_revoke(&self, vm: &mut impl Vm, [source, who]: [u64; 2]) -> bool {
        let (key, account) = self.account(vm, source);
        submit(vm, (self.authorized(&[write(key)], account.field(OWNER), who), vec![5]))
    }

    pub fn action_set_authority(&self, vm: &mut impl Vm, [account, kind, on_mint, new, who]: [u64; 5]) -> bool {
        // Kinds 0 and 1 are a mint's. One time in eight the account is of the other sort.
        let key = match (kind < 2) != (on_mint == 5) {
            true => self.mints[account as usize % 4],
            false => self.accounts[account as usize],
        };
        let owned = vm.account(&key);
        let offset = match kind {
            0 => MINT_AUTHORITY,
            1 => FREEZE_AUTHORITY,
            3 => closer(&owned),
            _ => OWNER,
        };
        let data = [vec![6, kind as u8], self.optional_user(new)].concat();
        submit(vm, (self.authorized(&[write(key)], owned.field(offset), who), data))
    }

    pub fn action_mint_to(&self, vm: &mut impl Vm, [account, mint, who, value, checked]: [u64; 5]) -> bool {
        let (key, account) = self.account(vm, account);
        let mint = self.mint_of(&account, mint);
        let state = vm.account(&mint);
        let data = Self::checked(vm, [7, 14], amount(value, u64::MAX - state.u64(SUPPLY)), &mint, checked);
        let metas = self.authorized(&[write(mint), write(key)], state.field(MINT_AUTHORITY), who);
        submit(vm, (metas, data))
    }

    pub fn action_burn(&self, vm: &mut impl Vm, [account, mint, who, value, checked]: [u64; 5]) -> bool {
        let (key, account) = self.account(vm, account);
        let mint = self.mint_of(&account, mint);
        let data = Self::checked(vm, [8, 15], amount(value, account.u64(AMOUNT)), &mint, checked);
        submit(vm, (self.spender(&[write(key), write(mint)], &account, who), data))
    }

    pub fn action_close_account(&self, vm: &mut impl Vm, [account, to, who]: [u64; 3]) -> bool {
        let (key, account) = self.account(vm, account);
        let to = *self.users.get(to as usize).unwrap_or(&key);
        let metas = self.authorized(&[write(key), write(to)], account.field(closer(&account)), who);
        submit(vm, (metas, vec![9]))
    }

    pub fn action_freeze_or_thaw(&self, vm: &mut impl Vm, [account, mint, who, thaw]: [u64; 4]) -> bool {
        let (key, account) = self.account(vm, account);
        let mint = self.mint_of(&account, mint);
        let freezer = vm.account(&mint).field(FREEZE_AUTHORITY);
        let metas = self.authorized(&[write(key), read(mint)], freezer, who);
        submit(vm, (metas, vec![10 + thaw as u8]))
    }

    /// Sends lamports to an account from outside, as anyone can.
    fn donate(vm: &mut impl Vm, key: &Key, lamports: u64) {
        let mut account = vm.account(key);
        if account.lamports > 0 {
            account.lamports += lamports;
            vm.set_account(key, account);
        }
    }

    pub fn action_sync_native(&self, vm: &mut impl Vm, [account, lamports, with_rent]: [u64; 3]) -> bool {
        let key = self.accounts[account as usize];
        Self::donate(vm, &key, lamports);
        let metas = [write(key), read(RENT)][..=with_rent as usize].to_vec();
        submit(vm, (metas, vec![17]))
    }

    pub fn action_get_account_data_size(&self, vm: &mut impl Vm, [mint]: [u64; 1]) -> bool {
        submit(vm, (vec![read(self.mints[mint as usize])], vec![21]))
    }

    pub fn action_initialize_immutable_owner(&self, vm: &mut impl Vm, [account]: [u64; 1]) -> bool {
        submit(vm, (vec![write(self.accounts[account as usize])], vec![22]))
    }

    pub fn action_amount_to_ui_amount(&self, vm: &mut impl Vm, [mint, value, shift]: [u64; 3]) -> bool {
        submit(vm, (vec![read(self.mints[mint as usize])], with_amount(23, value << shift)))
    }

    pub fn action_ui_amount_to_amount(&self, vm: &mut impl Vm, [mint, whole, fraction, form]: [u64; 4]) -> bool {
        let text = match form {
            0 | 1 => format!("{whole}"),
            2 => format!(".{fraction}"),
            3 => format!("{whole}.{fraction}.{whole}"),
            4 => format!("{whole}{whole}{whole}{whole}"),
            5 => format!("-{whole}é"),
            6 => String::new(),
            _ => format!("{whole}.{fraction}"),
        };
        submit(vm, (vec![read(self.mints[mint as usize])], [&[24], text.as_bytes()].concat()))
    }

    pub fn action_withdraw_excess_lamports(&self, vm: &mut impl Vm, [source, to, who, lamports]: [u64; 4]) -> bool {
        let (key, offset) = match source as usize {
            index @ 0..10 => (self.accounts[index], Some(OWNER)),
            index @ 10..14 => (self.mints[index - 10], Some(MINT_AUTHORITY)),
            _ => (self.users[3], None),
        };
        Self::donate(vm, &key, lamports);
        let rightful = offset.map_or(key, |offset| vm.account(&key).field(offset));
        let metas = self.authorized(&[write(key), write(self.users[to as usize])], rightful, who);
        submit(vm, (metas, vec![38]))
    }

    pub fn action_unwrap_lamports(&self, vm: &mut impl Vm, [source, to, who, value, all]: [u64; 5]) -> bool {
        let (key, account) = self.account(vm, source);
        let data = match all {
            5 => vec![45, 0],
            _ => [vec![45], with_amount(1, amount(value, account.u64(AMOUNT)))].concat(),
        };
        let metas = self.spender(&[write(key), write(self.users[to as usize])], &account, who);
        submit(vm, (metas, data))
    }
}

/// Where the authority that may close a token account is stored.
fn closer(account: &Account) -> usize {
    match account.u8(CLOSE_AUTHORITY - 4) {
        1 => CLOSE_AUTHORITY,
        _ => OWNER,
    }
}

#[macro_export]
macro_rules! token_actions {
    ($harness:ident) => {
        $harness! {
            $crate::token::Token;
            action_transfer(source 0..10, to 0..20, mint 0..16, who 0..16, value 0..1100, checked 0..8)
            action_batch(source 0..8, to 0..12, who 0..16, value 0..1100, count 0..4, cut 0..8)
            action_initialize_mint(mint 0..12, decimals 0..20, authority 0..4, freezer 0..5, version 0..2)
            action_initialize_account(account 6..10, mint 0..4, owner 0..4, version 0..3)
            action_initialize_multisig(required 0..13, signers 0..13, version 0..2)
            action_approve(source 0..10, delegate 0..4, mint 0..16, who 0..16, value 0..1100, checked 0..8)
            action_revoke(source 0..10, who 0..16)
            action_set_authority(account 0..10, kind 0..5, on_mint 0..8, new 0..5, who 0..16)
            action_mint_to(account 0..10, mint 0..16, who 0..16, value 0..1100, checked 0..8)
            action_burn(account 0..10, mint 0..16, who 0..16, value 0..1100, checked 0..8)
            action_close_account(account 0..10, to 0..5, who 0..16)
            action_freeze_or_thaw(account 0..10, mint 0..16, who 0..16, thaw 0..2)
            action_sync_native(account 5..9, lamports 0..1000, with_rent 0..2)
            action_get_account_data_size(mint 0..4)
            action_initialize_immutable_owner(account 7..10)
            action_amount_to_ui_amount(mint 0..4, value 0..1000000, shift 0..64)
            action_ui_amount_to_amount(mint 0..4, whole 0..1000000, fraction 0..10000000, form 0..12)
            action_withdraw_excess_lamports(source 0..15, to 0..3, who 0..16, lamports 0..1000)
            action_unwrap_lamports(source 5..9, to 0..3, who 0..16, value 0..1100, all 0..8)
        }
    };
}
