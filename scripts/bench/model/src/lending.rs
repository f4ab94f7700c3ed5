//! The lending example: three users, a moving price and clock, and the rule that debts add up to the total.

use crate::fault::Faults;
use crate::record::{expect, send};
use crate::spl::{self, AMOUNT, TOKEN};
use crate::{address, amount, encode, keys, read, share, write, Account, Derive, Key, Meta, Model, Vm, SYSTEM};
use std::array::from_fn;

const INITIALIZE_MARKET: [u8; 8] = [35, 35, 189, 193, 155, 48, 170, 203];
const UPDATE_CONFIG: [u8; 8] = [29, 158, 252, 191, 10, 83, 219, 99];
const SET_PAUSED: [u8; 8] = [91, 60, 125, 192, 176, 225, 166, 218];
const ADD_LIQUIDITY: [u8; 8] = [181, 157, 89, 67, 143, 182, 52, 72];
const REMOVE_LIQUIDITY: [u8; 8] = [80, 85, 209, 72, 24, 206, 177, 108];
const DEPOSIT: [u8; 8] = [242, 35, 198, 137, 82, 225, 242, 182];
const WITHDRAW: [u8; 8] = [183, 18, 70, 156, 148, 109, 161, 34];
const BORROW: [u8; 8] = [228, 253, 131, 202, 207, 116, 89, 18];
const REPAY: [u8; 8] = [234, 103, 67, 82, 208, 234, 219, 166];
const LIQUIDATE: [u8; 8] = [223, 179, 226, 125, 48, 46, 39, 74];
const GET_COLLATERAL: [u8; 8] = [44, 121, 236, 104, 224, 169, 223, 129];
const GET_DEBT: [u8; 8] = [79, 236, 89, 231, 244, 90, 167, 6];
const GET_HEALTH_FACTOR: [u8; 8] = [241, 224, 100, 3, 145, 145, 5, 10];

const TOTAL_DEBT: usize = 208;
const LTV_BPS: usize = 232;
const COLLATERAL: usize = 72;
const DEBT: usize = 80;

const PYTH_ORACLE: Key = address("FsJ3A3u2vn5cTVofAjvy6y5kwABJAqYWpe4975bi2epH");
const PYTH_RECEIVER: Key = address("rec5EKMGg6MxZYaMdyBfgwp4d5rB9T1VQH5pJv5LtFJ");
const PRICE_UPDATE_TAG: u64 = 0xcdf4_7e9d_6323_f122;
const CENT: u64 = 1_000_000;
const BALANCE: u64 = 1_000_000;

/// A Pyth account format: its owner, and the offsets of the price, which the confidence follows, and of the slot.
struct Feed {
    owner: Key,
    price: usize,
    slot: usize,
}

const FEEDS: [Feed; 2] =
    [Feed { owner: PYTH_ORACLE, price: 208, slot: 232 }, Feed { owner: PYTH_RECEIVER, price: 73, slot: 125 }];

impl Feed {
    fn of(account: &Account) -> &Self {
        &FEEDS[usize::from(account.owner == PYTH_RECEIVER)]
    }
}

struct Market {
    admin: usize,
    key: Key,
    collateral_vault: Key,
    liquidity_vault: Key,
    /// By user.
    positions: [Key; 3],
}

pub struct Lending {
    program: Key,
    users: [Key; 3],
    /// Collateral, then debt.
    mints: [Key; 2],
    /// By user, then mint.
    holdings: [[Key; 2]; 3],
    feed: Key,
    /// The setup opens and funds the first. The second is there for `initialize_market`.
    markets: [Market; 2],
    faults: Faults,
}

impl Model for Lending {
    fn new(program: Key, derive: Derive) -> Self {
        let (users, mints, [feed]) = (keys(1), keys(2), keys(3));
        let holdings = users.map(|user| mints.map(|mint| spl::associated(derive, &user, &mint)));
        let markets = from_fn(|admin| {
            let key = derive(&[b"market", &users[admin], &mints[0]], &program);
            Market {
                admin,
                key,
                collateral_vault: derive(&[b"collateral", &key], &program),
                liquidity_vault: derive(&[b"liquidity", &key], &program),
                positions: users.map(|user| derive(&[b"position", &key, &user], &program)),
            }
        });
        let [first, second] = &markets;
        let sorts: [&[Key]; 5] = [
            &mints,
            holdings.as_flattened(),
            &[first.key, second.key],
            &[first.collateral_vault, first.liquidity_vault, second.collateral_vault, second.liquidity_vault],
            &[first.positions, second.positions].concat(),
        ];
        let faults = Faults::new(&users, &sorts);
        Self { program, users, mints, holdings, feed, markets, faults }
    }

    fn setup(&self, vm: &mut impl Vm) {
        spl::fund(vm, &self.users, &self.mints, &self.holdings, BALANCE);
        self.action_set_price(vm, [200, 0, 0]);
        assert!(self.action_initialize_market(vm, [0, 0, 0]));
        assert!(self.action_add_liquidity(vm, [0, 500, 0, 0]));
    }

    fn check(&self, vm: &mut impl Vm) {
        for market in &self.markets {
            let debts = market.positions.iter().map(|position| u128::from(vm.account(position).u64(DEBT)));
            expect(debts.sum::<u128>() == vm.account(&market.key).u64(TOTAL_DEBT).into(), "invariant");
        }
    }
}

impl Lending {
    /// `choice` in `0..16`: nearly always the first.
    fn market(&self, choice: u64) -> &Market {
        &self.markets[usize::from(choice == 11)]
    }

    /// `choice` in `0..12`: mostly the next user from there whose position has some of `field`, else any.
    fn holder(&self, vm: &mut impl Vm, market: &Market, choice: u64, field: usize) -> (usize, Account) {
        let mut users = (0..3).map(|step| (choice as usize + step) % 3);
        let found = users.find(|user| choice >= 9 || vm.account(&market.positions[*user]).u64(field) > 0);
        let user = found.unwrap_or(choice as usize % 3);
        (user, vm.account(&market.positions[user]))
    }

    fn signer(&self, user: usize) -> Meta {
        write(self.users[user]).signed(true)
    }

    fn submit(&self, vm: &mut impl Vm, metas: &mut [Meta], data: &[u8], fault: u64, other: u64) -> bool {
        self.faults.apply(vm, metas, fault, other);
        send(vm, &self.program, metas, data)
    }

    /// Publishes a price in either of Pyth's formats, now and then with a wide confidence interval.
    pub fn action_set_price(&self, vm: &mut impl Vm, [cents, doubt, format]: [u64; 3]) -> bool {
        let feed = &FEEDS[format as usize];
        let mut data = vec![0; [240, 134][format as usize]];
        let mut put = |offset: usize, bytes: &[u8]| data[offset..offset + bytes.len()].copy_from_slice(bytes);
        let exponent = (-8i32).to_le_bytes();
        if feed.owner == PYTH_ORACLE {
            put(0, [0xa1b2_c3d4, 2, 3].map(u32::to_le_bytes).as_flattened());
            put(20, &exponent);
            put(224, &[1]);
        } else {
            put(0, &PRICE_UPDATE_TAG.to_le_bytes());
            put(40, &[1]);
            put(89, &exponent);
        }
        let confidence = cents * CENT / if doubt == 11 { 5 } else { 100 };
        put(feed.price, [cents * CENT, confidence].map(u64::to_le_bytes).as_flattened());
        put(feed.slot, &vm.clock().0.to_le_bytes());
        vm.set_account(&self.feed, Account::rent_exempt(feed.owner, data));
        true
    }

    /// Lets `count` seconds, hours or days pass. The feed keeps up, unless `lag` is 11.
    pub fn action_wait(&self, vm: &mut impl Vm, [count, unit, lag]: [u64; 3]) -> bool {
        let seconds = count * [1, 3600, 86_400][unit as usize];
        let (slot, timestamp) = vm.clock();
        let slot = slot + seconds * 5 / 2;
        vm.set_clock(slot, timestamp + seconds as i64);
        if lag != 11 {
            let mut account = vm.account(&self.feed);
            let offset = Feed::of(&account).slot;
            account.data[offset..offset + 8].copy_from_slice(&slot.to_le_bytes());
            vm.set_account(&self.feed, account);
        }
        true
    }

    pub fn action_initialize_market(&self, vm: &mut impl Vm, [market, fault, other]: [u64; 3]) -> bool {
        let market = &self.markets[market.min(1) as usize];
        let mut metas = [
            self.signer(market.admin),
            read(self.mints[0]),
            read(self.mints[1]),
            read(self.feed),
            write(market.key),
            write(market.collateral_vault),
            write(market.liquidity_vault),
            read(TOKEN),
            read(SYSTEM),
        ];
        self.submit(vm, &mut metas, &INITIALIZE_MARKET, fault, other)
    }

    pub fn action_update_config(&self, vm: &mut impl Vm, [market, ltv, rate, fault, other]: [u64; 5]) -> bool {
        let market = self.market(market);
        let data = [&UPDATE_CONFIG[..], &(ltv as u16).to_le_bytes(), &(rate as u16).to_le_bytes()].concat();
        self.submit(vm, &mut [self.signer(market.admin), write(market.key)], &data, fault, other)
    }

    /// Pauses one time in five, so that the market is mostly open.
    pub fn action_set_paused(&self, vm: &mut impl Vm, [market, paused, fault, other]: [u64; 4]) -> bool {
        let market = self.market(market);
        let data = [&SET_PAUSED[..], &[u8::from(paused == 3)]].concat();
        self.submit(vm, &mut [self.signer(market.admin), write(market.key)], &data, fault, other)
    }

    fn move_liquidity(&self, vm: &mut impl Vm, tag: [u8; 8], [market, value, fault, other]: [u64; 4]) -> bool {
        let market = self.market(market);
        let (vault, holding) = (market.liquidity_vault, self.holdings[market.admin][1]);
        let available = vm.account(if tag == ADD_LIQUIDITY { &holding } else { &vault }).u64(AMOUNT);
        let mut metas = [self.signer(market.admin), read(market.key), write(vault), write(holding), read(TOKEN)];
        self.submit(vm, &mut metas, &encode(tag, &[share(value, available)]), fault, other)
    }

    pub fn action_add_liquidity(&self, vm: &mut impl Vm, choices: [u64; 4]) -> bool {
        self.move_liquidity(vm, ADD_LIQUIDITY, choices)
    }

    pub fn action_remove_liquidity(&self, vm: &mut impl Vm, choices: [u64; 4]) -> bool {
        self.move_liquidity(vm, REMOVE_LIQUIDITY, choices)
    }

    pub fn action_deposit(&self, vm: &mut impl Vm, [market, user, value, fault, other]: [u64; 5]) -> bool {
        let (market, user) = (self.market(market), user as usize);
        let holding = self.holdings[user][0];
        let value = amount(value, vm.account(&holding).u64(AMOUNT));
        let mut metas = [
            self.signer(user),
            write(market.key),
            write(market.positions[user]),
            write(market.collateral_vault),
            write(holding),
            read(TOKEN),
            read(SYSTEM),
        ];
        self.submit(vm, &mut metas, &encode(DEPOSIT, &[value]), fault, other)
    }

    /// The accounts of `withdraw`, for mint 0, and of `borrow`, for mint 1.
    fn outflow(&self, market: &Market, user: usize, mint: usize) -> Vec<Meta> {
        vec![
            self.signer(user),
            write(market.key),
            write(market.positions[user]),
            read(self.feed),
            write([market.collateral_vault, market.liquidity_vault][mint]),
            write(self.holdings[user][mint]),
            read(TOKEN),
        ]
    }

    pub fn action_withdraw(&self, vm: &mut impl Vm, [market, user, value, fault, other]: [u64; 5]) -> bool {
        let market = self.market(market);
        let (user, position) = self.holder(vm, market, user, COLLATERAL);
        let data = encode(WITHDRAW, &[share(value, position.u64(COLLATERAL))]);
        self.submit(vm, &mut self.outflow(market, user, 0), &data, fault, other)
    }

    pub fn action_borrow(&self, vm: &mut impl Vm, [market, user, value, fault, other]: [u64; 5]) -> bool {
        let market = self.market(market);
        let (user, position) = self.holder(vm, market, user, COLLATERAL);
        let feed = vm.account(&self.feed);
        let worth = position.u64(COLLATERAL) * feed.u64(Feed::of(&feed).price) / (100 * CENT);
        let ltv = u16::from_le_bytes(vm.account(&market.key).field(LTV_BPS));
        let room = (worth * u64::from(ltv) / 10_000).saturating_sub(position.u64(DEBT));
        self.submit(vm, &mut self.outflow(market, user, 1), &encode(BORROW, &[share(value, room)]), fault, other)
    }

    pub fn action_repay(&self, vm: &mut impl Vm, [market, user, value, fault, other]: [u64; 5]) -> bool {
        let market = self.market(market);
        let (user, position) = self.holder(vm, market, user, DEBT);
        let mut metas = self.outflow(market, user, 1);
        metas.retain(|meta| meta.key != self.feed);
        self.submit(vm, &mut metas, &encode(REPAY, &[share(value, position.u64(DEBT))]), fault, other)
    }

    pub fn action_liquidate(&self, vm: &mut impl Vm, [market, user, caller, value, fault, other]: [u64; 6]) -> bool {
        let (market, caller) = (self.market(market), caller as usize);
        let (user, position) = self.holder(vm, market, user, DEBT);
        let mut metas = [
            self.signer(caller),
            write(market.key),
            write(market.positions[user]),
            read(self.feed),
            write(market.collateral_vault),
            write(market.liquidity_vault),
            write(self.holdings[caller][0]),
            write(self.holdings[caller][1]),
            read(TOKEN),
        ];
        self.submit(vm, &mut metas, &encode(LIQUIDATE, &[share(value, position.u64(DEBT))]), fault, other)
    }

    /// The three views share one action, so that they take little from the calls that change state.
    pub fn action_view(&self, vm: &mut impl Vm, [view, market, user, fault, other]: [u64; 5]) -> bool {
        let market = self.market(market);
        let (user, _) = self.holder(vm, market, user, COLLATERAL);
        let mut metas = [read(market.key), read(market.positions[user]), read(self.feed)];
        let (tag, used) = [(GET_COLLATERAL, 1..2), (GET_DEBT, 0..2), (GET_HEALTH_FACTOR, 0..3)][view as usize].clone();
        self.submit(vm, &mut metas[used], &tag, fault, other)
    }
}

#[macro_export]
macro_rules! lending_actions {
    ($harness:ident) => {
        $harness! {
            $crate::lending::Lending;
            action_set_price(cents 0..400, doubt 0..16, format 0..2)
            action_wait(count 0..366, unit 0..3, lag 0..16)
            action_initialize_market(market 0..4, fault 0..160, other 0..60)
            action_update_config(market 0..16, ltv 4000..7800, rate 0..1100, fault 0..160, other 0..60)
            action_set_paused(market 0..16, paused 0..5, fault 0..160, other 0..60)
            action_add_liquidity(market 0..16, value 0..1100, fault 0..160, other 0..60)
            action_remove_liquidity(market 0..16, value 0..1100, fault 0..160, other 0..60)
            action_deposit(market 0..16, user 0..3, value 0..1100, fault 0..160, other 0..60)
            action_withdraw(market 0..16, user 0..12, value 0..1100, fault 0..160, other 0..60)
            action_borrow(market 0..16, user 0..12, value 0..1100, fault 0..160, other 0..60)
            action_repay(market 0..16, user 0..12, value 0..1100, fault 0..160, other 0..60)
            action_liquidate(market 0..16, user 0..12, caller 0..3, value 0..1100, fault 0..160, other 0..60)
            action_view(view 0..3, market 0..16, user 0..12, fault 0..160, other 0..60)
        }
    };
}
