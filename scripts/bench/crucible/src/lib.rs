//! Runs a `bench_model` harness under Crucible.

use bench_model::record::Outcome;
use bench_model::{Account, Key, Meta, Model, Vm, SOL, START_TIME};
use crucible_test_context::TestContext;
use solana_instruction::{AccountMeta, Instruction};
use solana_keypair::Keypair;
use solana_program::clock::Clock;
use solana_pubkey::Pubkey;
use solana_signer::Signer;
use std::sync::LazyLock;

static PAYER: LazyLock<Keypair> = LazyLock::new(|| Keypair::new_from_array([1; 32]));

/// Goes through `TestContext` for every write, so that Crucible knows what to restore.
pub struct Context<'a>(pub &'a mut TestContext);

impl Vm for Context<'_> {
    fn account(&mut self, key: &Key) -> Account {
        let account = self.0.svm.get_account(&Pubkey::from(*key));
        account.map_or_else(Account::default, |account| Account {
            lamports: account.lamports,
            owner: account.owner.to_bytes(),
            data: account.data,
        })
    }

    fn set_account(&mut self, key: &Key, account: Account) {
        let account = solana_account::Account {
            lamports: account.lamports,
            owner: account.owner.into(),
            data: account.data,
            ..Default::default()
        };
        self.0.write_account(&Pubkey::from(*key), account).unwrap();
    }

    fn clock(&mut self) -> (u64, i64) {
        let clock: Clock = self.0.svm.get_sysvar();
        (clock.slot, clock.unix_timestamp)
    }

    fn set_clock(&mut self, slot: u64, unix_timestamp: i64) {
        self.0.warp_to_slot(slot);
        let clock = self.0.svm.get_sysvar();
        self.0.set_sysvar(&Clock { unix_timestamp, ..clock });
    }

    fn execute(&mut self, program: &Key, metas: &[Meta], data: &[u8]) -> Outcome {
        let accounts = metas.iter().map(|meta| AccountMeta {
            pubkey: meta.key.into(),
            is_signer: meta.signer,
            is_writable: meta.writable,
        });
        let instruction = Instruction::new_with_bytes((*program).into(), data, accounts.collect());
        // Crucible does not verify signatures, so the flags in the metas are enough.
        let outcome = self.0.raw_call(instruction).signers(&[&PAYER]).send().unwrap();
        Outcome::new(outcome.is_success(), outcome.logs().iter().map(String::as_str))
    }
}

/// The model is leaked, which keeps cheap the clone of the fixture that Crucible makes per iteration.
pub fn setup<M: Model>() -> (TestContext, &'static M) {
    let mut ctx = TestContext::new();
    let programs = bench_model::programs();
    for (id, elf) in &programs {
        ctx.add_program_from_bytes(&Pubkey::from(*id), elf).unwrap();
    }
    let model = M::new(programs[0].0, |seeds, program| {
        Pubkey::find_program_address(seeds, &Pubkey::from(*program)).0.to_bytes()
    });
    let mut vm = Context(&mut ctx);
    vm.set_account(&PAYER.pubkey().to_bytes(), Account::wallet(1_000_000 * SOL));
    let (slot, _) = vm.clock();
    vm.set_clock(slot, START_TIME);
    model.setup(&mut vm);
    (ctx, Box::leak(Box::new(model)))
}

/// Expands a model's list of actions into a fixture, an invariant test and `main`.
#[macro_export]
macro_rules! harness {
    ($model:ty; $($action:ident($($name:ident $low:tt..$high:tt),*))*) => {
        use bench_model::{record, Model};
        use crucible_fuzzer::*;

        #[derive(Clone)]
        struct Fixture {
            ctx: TestContext,
            model: &'static $model,
        }

        #[fuzz_fixture]
        impl Fixture {
            pub fn setup() -> Self {
                let (ctx, model) = $crate::setup();
                Self { ctx, model }
            }

            $(pub fn $action(&mut self, $(#[range($low..$high)] $name: u64),*) -> bool {
                record::begin_action(crucible_test_context::get_current_iteration());
                self.model.$action(&mut $crate::Context(&mut self.ctx), [$($name),*])
            })*
        }

        #[invariant_test]
        fn invariant_test(fixture: &mut Fixture) {
            fixture.model.check(&mut $crate::Context(&mut fixture.ctx));
            if let Some(bug) = record::new_bug() {
                crucible_test_context::record_violation(bug.into());
            }
        }
    };
}
