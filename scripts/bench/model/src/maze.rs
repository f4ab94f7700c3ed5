//! The maze example: one player, whose every argument is a byte of the peer's choosing.

use crate::record::{expect, send_as};
use crate::{keys, read, write, Account, Derive, Key, Meta, Model, Vm, SOL, SYSTEM};

const INITIALIZE: [u8; 8] = [175, 175, 109, 31, 13, 152, 155, 237];
const ENTER: [u8; 8] = [139, 49, 209, 114, 88, 91, 77, 134];
const TURN: [u8; 8] = [176, 240, 80, 242, 130, 205, 248, 99];
const CLIMB: [u8; 8] = [46, 255, 231, 240, 89, 166, 246, 120];
const LEAVE: [u8; 8] = [59, 234, 148, 108, 107, 149, 173, 112];

pub struct Maze {
    program: Key,
    /// The first plays, from a maze that the setup opens. The second is there for `initialize`.
    players: [Key; 2],
    mazes: [Key; 2],
}

impl Model for Maze {
    fn new(program: Key, derive: Derive) -> Self {
        let players = keys(1);
        Self { program, players, mazes: players.map(|player| derive(&[b"maze", &player], &program)) }
    }

    fn setup(&self, vm: &mut impl Vm) {
        for player in &self.players {
            vm.set_account(player, Account::wallet(100 * SOL));
        }
        assert!(self.action_initialize(vm, [0]));
    }
}

impl Maze {
    fn metas(&self, player: u64, maze: u64) -> Vec<Meta> {
        vec![write(self.players[player as usize]).signed(true), write(self.mazes[maze as usize])]
    }

    fn submit(&self, vm: &mut impl Vm, metas: &[Meta], tag: [u8; 8], args: &[u64]) -> bool {
        let data: Vec<u8> = tag.into_iter().chain(args.iter().map(|arg| *arg as u8)).collect();
        let outcome = send_as(vm, &self.program, metas, &data, tag);
        expect(!outcome.panicked, "arithmetic");
        outcome.success
    }

    pub fn action_initialize(&self, vm: &mut impl Vm, [player]: [u64; 1]) -> bool {
        self.submit(vm, &[self.metas(player, player), vec![read(SYSTEM)]].concat(), INITIALIZE, &[])
    }

    pub fn action_enter(&self, vm: &mut impl Vm, args: [u64; 3]) -> bool {
        self.submit(vm, &self.metas(0, 0), ENTER, &args)
    }

    pub fn action_turn(&self, vm: &mut impl Vm, args: [u64; 2]) -> bool {
        self.submit(vm, &self.metas(0, 0), TURN, &args)
    }

    pub fn action_climb(&self, vm: &mut impl Vm, args: [u64; 3]) -> bool {
        self.submit(vm, &self.metas(0, 0), CLIMB, &args)
    }

    pub fn action_leave(&self, vm: &mut impl Vm, args: [u64; 2]) -> bool {
        self.submit(vm, &self.metas(0, 0), LEAVE, &args)
    }

    /// Wrong accounts, in an action of their own so that they do not dilute the mutation of the others.
    pub fn action_misuse(&self, vm: &mut impl Vm, [instruction, player, maze, signs]: [u64; 4]) -> bool {
        let mut metas = self.metas(player, maze);
        metas[0].signer = signs == 1;
        metas.push(read(SYSTEM));
        self.submit(vm, &metas, [INITIALIZE, ENTER, TURN, CLIMB, LEAVE][instruction as usize], &[0; 3])
    }
}

#[macro_export]
macro_rules! maze_actions {
    ($harness:ident) => {
        $harness! {
            $crate::maze::Maze;
            action_initialize(player 0..2)
            action_enter(gate 0..256, knock 0..256, token 0..256)
            action_turn(direction 0..256, steps 0..256)
            action_climb(stair 0..256, height 0..256, lantern 0..256)
            action_leave(rope 0..256, word 0..256)
            action_misuse(instruction 0..5, player 0..2, maze 0..2, signs 0..2)
        }
    };
}
