//! Runs a `bench_model` harness under Trident.

use bench_model::record::Outcome;
use bench_model::{Account, Key, Meta, Model, Vm};
use trident_fuzz::fuzzing::solana_sdk::clock::Clock;
use trident_fuzz::fuzzing::*;

pub struct Client<'a>(pub &'a mut Trident);

impl Vm for Client<'_> {
    fn account(&mut self, key: &Key) -> Account {
        let account = self.0.get_account(&Pubkey::from(*key));
        Account { lamports: account.lamports(), owner: account.owner().to_bytes(), data: account.data().to_vec() }
    }

    fn set_account(&mut self, key: &Key, account: Account) {
        let Account { lamports, owner, data } = account;
        let account = AccountSharedData::create(lamports, data, owner.into(), false, 0);
        self.0.set_account_custom(&Pubkey::from(*key), &account);
    }

    fn clock(&mut self) -> (u64, i64) {
        let clock: Clock = self.0.get_sysvar();
        (clock.slot, clock.unix_timestamp)
    }

    fn set_clock(&mut self, slot: u64, timestamp: i64) {
        self.0.warp_to_slot(slot);
        self.0.warp_to_timestamp(timestamp);
    }

    fn execute(&mut self, program: &Key, metas: &[Meta], data: &[u8]) -> Outcome {
        let accounts = metas.iter().map(|meta| AccountMeta {
            pubkey: meta.key.into(),
            is_signer: meta.signer,
            is_writable: meta.writable,
        });
        let instruction = Instruction::new_with_bytes((*program).into(), data, accounts.collect());
        let result = self.0.process_transaction(&[instruction], None);
        Outcome::new(result.is_success(), result.logs().lines())
    }
}

pub fn setup<M: Model>() -> (Trident, M) {
    let mut trident = Trident::default();
    let programs = bench_model::programs();
    let model = M::new(programs[0].0, |seeds, program| {
        Pubkey::find_program_address(seeds, &Pubkey::from(*program)).0.to_bytes()
    });
    for (id, elf) in programs {
        trident.deploy_program(TridentProgram::new(id.into(), None, elf));
    }
    (trident, model)
}

/// Fuzzes until the recorder ends the process.
///
/// `fuzz` takes every core, and ignores the seed when there is only one. This is its loop, on one thread.
pub fn run<F: FlowExecutor>() {
    let mut seed = [0; 32];
    seed[..8].copy_from_slice(&bench_model::setting::<u64>("BENCH_SEED").to_le_bytes());
    F::setup_panic_handler();
    F::fuzz_parallel(u32::MAX.into(), bench_model::setting("BENCH_FLOWS"), 1, seed);
}

/// Expands a model's list of actions into flows and `main`.
#[macro_export]
macro_rules! harness {
    ($model:ty; $($action:ident($($name:ident $low:tt..$high:tt),*))*) => {
        use bench_model::{record, Model, Vm};
        use trident_fuzz::fuzzing::*;

        struct FuzzTest {
            trident: Trident,
            fuzz_accounts: (),
            model: $model,
            sequences: u64,
        }

        #[flow_executor]
        impl FuzzTest {
            fn new() -> Self {
                let (trident, model) = $crate::setup();
                Self { trident, fuzz_accounts: (), model, sequences: 0 }
            }

            #[init]
            fn start(&mut self) {
                self.sequences += 1;
                let mut vm = $crate::Client(&mut self.trident);
                vm.set_clock(0, bench_model::START_TIME);
                self.model.setup(&mut vm);
            }

            $(#[flow]
            fn $action(&mut self) {
                record::begin_action(self.sequences);
                let choices = [$(self.trident.random_from_range($low..$high)),*];
                let mut vm = $crate::Client(&mut self.trident);
                self.model.$action(&mut vm, choices);
                self.model.check(&mut vm);
                if let Some(bug) = record::new_bug() {
                    panic!("{bug}");
                }
            })*
        }

        fn main() {
            $crate::run::<FuzzTest>();
        }
    };
}
