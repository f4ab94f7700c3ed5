//! What a user of either peer writes by hand: accounts, actions and invariants, once for both.
//!
//! The peers need different major versions of Solana's crates, so nothing here depends on one.
//! Each program's module ends in a macro that lists its actions with the range of each parameter.
//! The peers turn that list into their own actions or flows, and choose every value themselves.

pub mod anchor;
pub mod escrow;
pub mod fault;
pub mod lending;
pub mod maze;
pub mod record;
pub mod spl;
pub mod token;

pub type Key = [u8; 32];

/// `find_program_address`, from the peer's own version of Solana's crates.
pub type Derive = fn(&[&[u8]], &Key) -> Key;

pub const SYSTEM: Key = [0; 32];
pub const RENT: Key = address("SysvarRent111111111111111111111111111111111");
pub const SOL: u64 = 1_000_000_000;

/// The clock's timestamp at the start of every sequence.
pub const START_TIME: i64 = 1_700_000_000;

#[derive(Clone, Default, PartialEq)]
pub struct Account {
    pub lamports: u64,
    pub owner: Key,
    pub data: Vec<u8>,
}

impl Account {
    pub fn wallet(lamports: u64) -> Self {
        Self { lamports, ..Self::default() }
    }

    pub fn rent_exempt(owner: Key, data: Vec<u8>) -> Self {
        Self { lamports: rent(data.len()), owner, data }
    }

    /// The bytes at `offset`, or zeros if the account is too short to hold them.
    pub fn field<const N: usize>(&self, offset: usize) -> [u8; N] {
        let bytes = self.data.get(offset..offset + N);
        bytes.map_or([0; N], |bytes| bytes.try_into().unwrap())
    }

    pub fn u64(&self, offset: usize) -> u64 {
        u64::from_le_bytes(self.field(offset))
    }

    pub fn u8(&self, offset: usize) -> u8 {
        self.field::<1>(offset)[0]
    }
}

#[derive(Clone, Copy)]
pub struct Meta {
    pub key: Key,
    pub signer: bool,
    pub writable: bool,
}

impl Meta {
    pub fn signed(self, signer: bool) -> Self {
        Self { signer, ..self }
    }
}

pub fn read(key: Key) -> Meta {
    Meta { key, signer: false, writable: false }
}

pub fn write(key: Key) -> Meta {
    Meta { writable: true, ..read(key) }
}

/// A peer's virtual machine.
pub trait Vm {
    /// A missing account is `Account::default()`.
    fn account(&mut self, key: &Key) -> Account;
    fn set_account(&mut self, key: &Key, account: Account);
    /// The slot and the Unix timestamp.
    fn clock(&mut self) -> (u64, i64);
    fn set_clock(&mut self, slot: u64, timestamp: i64);
    /// Runs one transaction. Actions call `record::send`, which counts it.
    fn execute(&mut self, program: &Key, metas: &[Meta], data: &[u8]) -> record::Outcome;
}

/// One program's harness. It holds only addresses: all state lives in the VM, which the peer restores.
pub trait Model {
    fn new(program: Key, derive: Derive) -> Self;
    /// Creates the accounts that every sequence starts from.
    fn setup(&self, vm: &mut impl Vm);
    /// The invariants on state, checked after every action. Those on one call are in its action.
    fn check(&self, _vm: &mut impl Vm) {}
}

pub const fn address(base58: &str) -> Key {
    bs58::decode(base58.as_bytes()).into_array_const_unwrap()
}

/// `N` distinct addresses. Neither peer verifies signatures, so they need no secret keys.
pub fn keys<const N: usize>(family: u8) -> [Key; N] {
    std::array::from_fn(|index| {
        std::array::from_fn(|byte| (family ^ (byte as u8).wrapping_mul(37)).wrapping_add(index as u8 * 7))
    })
}

pub fn rent(size: usize) -> u64 {
    (128 + size as u64) * 6960
}

/// Maps a parameter in `0..1100` to an amount: itself below 1000, else a boundary around `limit`.
pub fn amount(choice: u64, limit: u64) -> u64 {
    match choice {
        0..1000 => choice,
        1000..1050 => limit,
        1050..1070 => limit / 2,
        1070..1085 => limit.saturating_add(1),
        _ => u64::MAX,
    }
}

/// As `amount`, but below 1000 the parameter is thousandths of `limit`, rounded up.
pub fn share(choice: u64, limit: u64) -> u64 {
    match choice {
        0..1000 => (u128::from(limit) * u128::from(choice)).div_ceil(1000) as u64,
        _ => amount(choice, limit),
    }
}

/// The data of an Anchor instruction whose arguments are all `u64`.
pub fn encode(tag: [u8; 8], args: &[u64]) -> Vec<u8> {
    tag.into_iter().chain(args.iter().flat_map(|arg| arg.to_le_bytes())).collect()
}

/// The programs to load, from `BENCH_PROGRAMS`: lines of `ADDRESS PATH`, the target first.
pub fn programs() -> Vec<(Key, Vec<u8>)> {
    let load = |line: &str| {
        let (id, path) = line.split_once(' ').expect("expected `ADDRESS PATH`");
        (address(id), std::fs::read(path).expect("cannot read the program"))
    };
    setting::<String>("BENCH_PROGRAMS").lines().map(load).collect()
}

/// A required environment variable.
pub fn setting<T: std::str::FromStr>(name: &str) -> T {
    let value = std::env::var(name).ok().and_then(|text| text.parse().ok());
    value.unwrap_or_else(|| panic!("{name} is unset or malformed"))
}
