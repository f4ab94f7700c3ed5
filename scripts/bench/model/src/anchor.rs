//! A third-party Anchor escrow: make, take and refund offers, among three users and three mints.

use crate::record::{expect, send};
use crate::spl::{self, AMOUNT, ASSOCIATED_TOKEN, TOKEN};
use crate::{amount, keys, read, write, Account, Derive, Key, Meta, Model, Vm, SOL, SYSTEM};
use std::array::from_fn;

const MAKE_OFFER: [u8; 8] = [214, 98, 97, 35, 59, 12, 44, 178];
const REFUND_OFFER: [u8; 8] = [171, 18, 70, 32, 244, 121, 60, 75];
const TAKE_OFFER: [u8; 8] = [128, 156, 242, 207, 237, 192, 103, 240];

const OFFER_MINT_A: usize = 48;
const OFFER_MINT_B: usize = 80;
const BALANCE: u64 = 100_000;

struct Offer {
    id: u64,
    maker: usize,
    key: Key,
    /// By mint.
    vaults: [Key; 3],
}

pub struct Anchor {
    program: Key,
    users: [Key; 3],
    mints: [Key; 3],
    /// By user, then mint. The last user's account of the last mint is left for the program to create.
    holdings: [[Key; 3]; 3],
    /// Two for each user.
    offers: [Offer; 6],
}

impl Model for Anchor {
    fn new(program: Key, derive: Derive) -> Self {
        let (users, mints) = (keys(1), keys(2));
        let accounts_of = |owner: Key| mints.map(|mint| spl::associated(derive, &owner, &mint));
        let offers = from_fn(|index| {
            let (maker, id) = (index % 3, index as u64 / 3);
            let key = derive(&[b"offer", &users[maker], &id.to_le_bytes()], &program);
            let vaults = accounts_of(key);
            Offer { id, maker, key, vaults }
        });
        Self { program, users, mints, holdings: users.map(accounts_of), offers }
    }

    fn setup(&self, vm: &mut impl Vm) {
        for (index, mint) in self.mints.iter().enumerate() {
            vm.set_account(&self.users[index], Account::wallet(100 * SOL));
            let holders = if index == 2 { 2 } else { 3 };
            vm.set_account(mint, spl::mint(&self.users[0], holders as u64 * BALANCE, 6));
            for (user, holdings) in self.users.iter().zip(&self.holdings).take(holders) {
                vm.set_account(&holdings[index], spl::token_account(mint, user, BALANCE));
            }
        }
    }

    fn check(&self, vm: &mut impl Vm) {
        for offer in &self.offers {
            if vm.account(&offer.key).lamports == 0 {
                let empty = offer.vaults.iter().all(|vault| vm.account(vault).u64(AMOUNT) == 0);
                expect(empty, "stranded_tokens");
            }
        }
    }
}

impl Anchor {
    /// `choice` in `0..24`: mostly the next offer from there that is open, or not, as wanted; else any.
    fn offer(&self, vm: &mut impl Vm, choice: u64, open: bool) -> (&Offer, Account) {
        let mut offers = self.offers.iter().cycle().skip(choice as usize % 6).take(6);
        let found = offers.find(|offer| choice >= 18 || (vm.account(&offer.key).lamports > 0) == open);
        let offer = found.unwrap_or(&self.offers[choice as usize % 6]);
        (offer, vm.account(&offer.key))
    }

    fn mint_index(&self, offer: &Account, offset: usize) -> usize {
        let mint: Key = offer.field(offset);
        self.mints.iter().position(|key| *key == mint).unwrap_or(0)
    }

    /// Sends the call. `fault` in `0..64`: mostly as it is, else unsigned or with one account replaced.
    fn submit(&self, vm: &mut impl Vm, mut metas: Vec<Meta>, data: &[u8], fault: u64, other: u64) -> bool {
        let (index, offer) = (other as usize % 3, &self.offers[other as usize % 6]);
        match (fault as usize).checked_sub(48) {
            Some(slot) if slot < metas.len() => {
                let pools = [self.users, self.mints, self.holdings[index], [offer.key; 3], offer.vaults];
                let key = pools[other as usize / 6][other as usize / 2 % 3];
                metas[slot].key = key;
                metas[slot].signer &= self.users.contains(&key);
            }
            Some(12) => metas[0].signer = false,
            _ => {}
        }
        send(vm, &self.program, &metas, data)
    }

    pub fn action_make_offer(&self, vm: &mut impl Vm, [offer, a, b, offered, wanted, fault, other]: [u64; 7]) -> bool {
        let (offer, _) = self.offer(vm, offer, false);
        let source = self.holdings[offer.maker][a as usize];
        let offered = amount(offered, vm.account(&source).u64(AMOUNT));
        let metas = vec![
            write(self.users[offer.maker]).signed(true),
            read(self.mints[a as usize]),
            read(self.mints[b as usize]),
            write(source),
            write(offer.key),
            write(offer.vaults[a as usize]),
            read(ASSOCIATED_TOKEN),
            read(TOKEN),
            read(SYSTEM),
        ];
        let [id, offered, wanted] = [offer.id, offered, amount(wanted, BALANCE)].map(u64::to_le_bytes);
        self.submit(vm, metas, &[MAKE_OFFER, id, offered, wanted].concat(), fault, other)
    }

    pub fn action_take_offer(&self, vm: &mut impl Vm, [offer, taker, fault, other]: [u64; 4]) -> bool {
        let (offer, state) = self.offer(vm, offer, true);
        let [a, b] = [OFFER_MINT_A, OFFER_MINT_B].map(|offset| self.mint_index(&state, offset));
        let metas = vec![
            write(self.users[taker as usize]).signed(true),
            write(self.users[offer.maker]),
            read(self.mints[a]),
            read(self.mints[b]),
            write(self.holdings[taker as usize][a]),
            write(self.holdings[taker as usize][b]),
            write(self.holdings[offer.maker][b]),
            write(offer.key),
            write(offer.vaults[a]),
            read(ASSOCIATED_TOKEN),
            read(TOKEN),
            read(SYSTEM),
        ];
        self.submit(vm, metas, &TAKE_OFFER, fault, other)
    }

    pub fn action_refund_offer(&self, vm: &mut impl Vm, [offer, fault, other]: [u64; 3]) -> bool {
        let (offer, state) = self.offer(vm, offer, true);
        let a = self.mint_index(&state, OFFER_MINT_A);
        let metas = vec![
            write(self.users[offer.maker]).signed(true),
            read(self.mints[a]),
            write(self.holdings[offer.maker][a]),
            write(offer.key),
            write(offer.vaults[a]),
            read(TOKEN),
            read(SYSTEM),
        ];
        self.submit(vm, metas, &REFUND_OFFER, fault, other)
    }
}

#[macro_export]
macro_rules! anchor_actions {
    ($harness:ident) => {
        $harness! {
            $crate::anchor::Anchor;
            action_make_offer(offer 0..24, a 0..3, b 0..3, offered 0..1100, wanted 0..1100, fault 0..64, other 0..30)
            action_take_offer(offer 0..24, taker 0..3, fault 0..64, other 0..30)
            action_refund_offer(offer 0..24, fault 0..64, other 0..30)
        }
    };
}
