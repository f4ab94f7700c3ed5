//! The escrow example: three users and two mints. Only its maker's signature, or a payment, may drain a vault.

use crate::fault::Faults;
use crate::record::{expect, send};
use crate::spl::{self, AMOUNT, TOKEN};
use crate::{amount, encode, keys, read, share, write, Derive, Key, Meta, Model, Vm, SYSTEM};
use std::array::from_fn;

const MAKE: [u8; 8] = [138, 227, 232, 77, 223, 166, 96, 197];
const TAKE: [u8; 8] = [149, 226, 52, 104, 6, 142, 230, 39];
const WITHDRAW: [u8; 8] = [183, 18, 70, 156, 148, 109, 161, 34];
const RELEASE: [u8; 8] = [253, 249, 15, 206, 28, 127, 193, 241];
const CANCEL: [u8; 8] = [232, 219, 223, 41, 219, 236, 220, 190];

const MINT_A: usize = 40;
const BALANCE: u64 = 100_000;

pub struct Escrow {
    program: Key,
    users: [Key; 3],
    mints: [Key; 2],
    /// By user, then mint.
    holdings: [[Key; 2]; 3],
    /// Escrow `i` is that of user `i % 3`, with seed `i / 3`. The setup opens one for each user.
    escrows: [Key; 6],
    vaults: [Key; 6],
    vault_authority: Key,
    faults: Faults,
}

impl Model for Escrow {
    fn new(program: Key, derive: Derive) -> Self {
        let (users, mints) = (keys(1), keys(2));
        let holdings = users.map(|user| mints.map(|mint| spl::associated(derive, &user, &mint)));
        let escrows = from_fn(|i| derive(&[b"escrow", &users[i % 3], &(i as u64 / 3).to_le_bytes()], &program));
        let vaults = escrows.map(|escrow| derive(&[b"vault", &escrow], &program));
        let vault_authority = derive(&[b"authority"], &program);
        let faults = Faults::new(&users, &[&mints, holdings.as_flattened(), &escrows, &vaults]);
        Self { program, users, mints, holdings, escrows, vaults, vault_authority, faults }
    }

    fn setup(&self, vm: &mut impl Vm) {
        spl::fund(vm, &self.users, &self.mints, &self.holdings, BALANCE);
        for escrow in 0..3 {
            assert!(self.action_make(vm, [escrow, 0, 500, 500, 0, 0]));
        }
    }
}

impl Escrow {
    /// `choice` in `0..24`: mostly the next escrow from there that is open, or not, as wanted; else any.
    fn pick(&self, vm: &mut impl Vm, choice: u64, open: bool) -> usize {
        let mut indices = (0..6).map(|step| (choice as usize + step) % 6);
        let found = indices.find(|index| choice >= 18 || (vm.account(&self.escrows[*index]).lamports > 0) == open);
        found.unwrap_or(choice as usize % 6)
    }

    /// An open escrow, the mint that it sells and the amount left.
    fn offer(&self, vm: &mut impl Vm, choice: u64) -> (usize, usize, u64) {
        let index = self.pick(vm, choice, true);
        let mint = usize::from(vm.account(&self.escrows[index]).field(MINT_A) == self.mints[1]);
        (index, mint, vm.account(&self.vaults[index]).u64(AMOUNT))
    }

    pub fn action_make(&self, vm: &mut impl Vm, [escrow, mints, value, price, fault, other]: [u64; 6]) -> bool {
        let index = self.pick(vm, escrow, false);
        let a = mints as usize % 2;
        let b = if mints == 11 { a } else { 1 - a };
        let source = self.holdings[index % 3][a];
        let mut metas = [
            write(self.users[index % 3]).signed(true),
            read(self.mints[a]),
            read(self.mints[b]),
            write(source),
            write(self.escrows[index]),
            write(self.vaults[index]),
            read(self.vault_authority),
            read(TOKEN),
            read(SYSTEM),
        ];
        let args = [index as u64 / 3, amount(value, vm.account(&source).u64(AMOUNT)), amount(price, BALANCE)];
        self.faults.apply(vm, &mut metas, fault, other);
        send(vm, &self.program, &metas, &encode(MAKE, &args))
    }

    pub fn action_take(&self, vm: &mut impl Vm, [escrow, taker, value, limit, fault, other]: [u64; 6]) -> bool {
        let (index, a, left) = self.offer(vm, escrow);
        let mut metas = [
            write(self.users[taker as usize]).signed(true),
            read(self.escrows[index]),
            write(self.vaults[index]),
            read(self.vault_authority),
            write(self.holdings[taker as usize][a]),
            write(self.holdings[taker as usize][1 - a]),
            write(self.holdings[index % 3][1 - a]),
            read(TOKEN),
        ];
        self.faults.apply(vm, &mut metas, fault, other);
        let proceeds = self.holdings[index % 3][1 - a];
        let before = vm.account(&proceeds).u64(AMOUNT);
        let success = send(vm, &self.program, &metas, &encode(TAKE, &[share(value, left), limit]));
        if success && metas[0].key != self.users[index % 3] {
            expect(vm.account(&proceeds).u64(AMOUNT) > before, "unpaid-take");
        }
        success
    }

    /// The maker's three instructions, which take the same accounts.
    ///
    /// `caller` in `0..12`: mostly the maker, else any user. The tokens go to the caller.
    fn as_maker(&self, vm: &mut impl Vm, choices: [u64; 4], data: impl Fn(u64) -> Vec<u8>, bug: &'static str) -> bool {
        let [escrow, caller, fault, other] = choices;
        let (index, a, left) = self.offer(vm, escrow);
        let caller = if caller < 9 { index % 3 } else { caller as usize % 3 };
        let mut metas = [
            write(self.users[caller]).signed(true),
            write(self.escrows[index]),
            write(self.vaults[index]),
            read(self.vault_authority),
            write(self.holdings[caller][a]),
            read(TOKEN),
        ];
        self.faults.apply(vm, &mut metas, fault, other);
        let signed = |maker: Key| metas.iter().any(|meta: &Meta| meta.signer && meta.key == maker);
        let vault = self.vaults.iter().position(|vault| *vault == metas[2].key);
        let guarded = vault.filter(|vault| !signed(self.users[vault % 3])).map(|vault| self.vaults[vault]);
        let before = guarded.map(|vault| vm.account(&vault).u64(AMOUNT));
        let success = send(vm, &self.program, &metas, &data(left));
        expect(guarded.map(|vault| vm.account(&vault).u64(AMOUNT)) >= before, bug);
        success
    }

    pub fn action_withdraw(&self, vm: &mut impl Vm, [escrow, caller, value, fault, other]: [u64; 5]) -> bool {
        let data = |left| encode(WITHDRAW, &[share(value, left)]);
        self.as_maker(vm, [escrow, caller, fault, other], data, "unchecked-address")
    }

    pub fn action_release(&self, vm: &mut impl Vm, choices: [u64; 4]) -> bool {
        self.as_maker(vm, choices, |_| RELEASE.into(), "missing-owner")
    }

    pub fn action_cancel(&self, vm: &mut impl Vm, choices: [u64; 4]) -> bool {
        self.as_maker(vm, choices, |_| CANCEL.into(), "missing-signer")
    }
}

#[macro_export]
macro_rules! escrow_actions {
    ($harness:ident) => {
        $harness! {
            $crate::escrow::Escrow;
            action_make(escrow 0..24, mints 0..16, value 0..1100, price 0..1100, fault 0..160, other 0..60)
            action_take(escrow 0..24, taker 0..3, value 0..1100, limit 0..10000, fault 0..160, other 0..60)
            action_withdraw(escrow 0..24, caller 0..12, value 0..1100, fault 0..160, other 0..60)
            action_release(escrow 0..24, caller 0..12, fault 0..160, other 0..60)
            action_cancel(escrow 0..24, caller 0..12, fault 0..160, other 0..60)
        }
    };
}
