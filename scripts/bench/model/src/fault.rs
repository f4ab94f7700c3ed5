//! What an attacker can do to the accounts of any call. Nothing here knows of a particular bug.

use crate::{keys, Account, Key, Meta, Vm};

pub struct Faults {
    users: Vec<Key>,
    /// Groups of accounts that can stand in for each other, the users first.
    sorts: Vec<Vec<Key>>,
    counterfeit: Key,
    foreign_program: Key,
}

impl Faults {
    pub fn new(users: &[Key], sorts: &[&[Key]]) -> Self {
        let [counterfeit, foreign_program] = keys(200);
        let sorts = [users].iter().chain(sorts).map(|sort| sort.to_vec()).collect();
        Self { users: users.to_vec(), sorts, counterfeit, foreign_program }
    }

    /// `fault` in `0..160`: below 120 the call is left as it is. `other` in `0..60` picks the account.
    ///
    /// The first meta is the caller, where the call has one.
    pub fn apply(&self, vm: &mut impl Vm, metas: &mut [Meta], fault: u64, other: u64) {
        let (caller, other) = (metas[0].key, other as usize);
        let meta = &mut metas[fault as usize % metas.len()];
        match fault {
            ..120 => {}
            120..124 => metas[0].signer = false,
            124..127 => metas[other % metas.len()].writable = false,
            127..130 => meta.key = caller,
            130..145 => {
                // Another of the same sort. In place of a program or a lone address, a user.
                let sort = self.sorts.iter().find(|sort| sort.contains(&meta.key)).unwrap_or(&self.users);
                meta.key = sort[other % sort.len()];
            }
            _ => {
                let original = vm.account(&meta.key);
                vm.set_account(&self.counterfeit, self.forge(original, &caller));
                *meta = Meta { key: self.counterfeit, signer: false, ..*meta };
            }
        }
    }

    /// A copy under the attacker's own program, which names the caller wherever it named a user.
    fn forge(&self, original: Account, caller: &Key) -> Account {
        let mut data = original.data;
        for at in 0..data.len().saturating_sub(31) {
            if self.users.iter().any(|user| data[at..at + 32] == *user) {
                data[at..at + 32].copy_from_slice(caller);
            }
        }
        Account::rent_exempt(self.foreign_program, data)
    }
}
