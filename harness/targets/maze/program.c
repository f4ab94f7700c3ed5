// A maze of nine one-byte comparisons over four calls. Blind guessing does not get through; coverage feedback does.
#include "anchor.h"

ERROR(WrongRoom, 6000, "The player is in another room");
ERROR(DeadEnd, 6001, "That way is a dead end");

enum { GATE, HALL, TOWER, ROOF };

typedef struct PACKED {
    Pubkey player;
    u8 room, token;
    u64 score;
} Maze;

// The log line keeps the compiler from merging one comparison with the next.
#define DOOR(condition, name)    \
    REQUIRE(condition, DeadEnd); \
    LOG("passed the " name)

NOINLINE Result player_in(u8 room, Maze **found) {
    ACCOUNTS(player, maze);
    SIGNER(player);
    MUT(maze);
    LOAD(Maze, state, maze);
    HAS_ONE(maze, state, player);
    PDA(maze, TEXT("maze"), KEY(player));
    REQUIRE(state->room == room, WrongRoom);
    *found = state;
    return OK;
}

INSTRUCTION(initialize) {
    ACCOUNTS(player, maze, system_program);
    SIGNER(player);
    MUT(player, maze);
    PDA(maze, TEXT("maze"), KEY(player));
    PROGRAM(system_program, SYSTEM_PROGRAM);

    INIT(Maze, state, maze, player);
    *state = (Maze){.player = *player->key, .room = GATE, .score = 1};
    return OK;
}

INSTRUCTION(enter) {
    ARGS(u8 gate, knock, token);
    Maze *state;
    TRY(player_in(GATE, &state));
    DOOR(args->gate == 77, "gate");
    DOOR(args->knock == 163, "porter");
    state->token = args->token;
    state->room = HALL;
    return OK;
}

INSTRUCTION(turn) {
    ARGS(u8 direction, steps);
    Maze *state;
    TRY(player_in(HALL, &state));
    DOOR(args->direction == 41, "corridor");
    DOOR(args->steps == (state->token ^ 0x5a), "mirror");
    state->token = args->steps;
    state->room = TOWER;
    return OK;
}

INSTRUCTION(climb) {
    ARGS(u8 stair, height, lantern);
    Maze *state;
    TRY(player_in(TOWER, &state));
    DOOR(args->stair == 211, "stairs");
    DOOR(args->height > 180, "landing");
    DOOR(args->lantern == (u8)(state->token + 19), "dark room");
    state->token = args->height;
    state->room = ROOF;
    return OK;
}

INSTRUCTION(leave) {
    ARGS(u8 rope, word);
    Maze *state;
    TRY(player_in(ROOF, &state));
    DOOR(args->rope == 109, "ledge");
    DOOR(args->word == (u8)(state->token - 83), "last door");
    LOG("maze solved");
    // Bug: the prize does not fit in the score.
    state->score = ADD_OR_PANIC(state->score, ~0ul);
    return OK;
}

ANCHOR_PROGRAM(initialize, enter, turn, climb, leave)
