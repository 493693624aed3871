//! The bounds that parts of the analysis share. `docs/limits.md` says what happens past each.

/// Statements and expressions evaluated for one function, with all that it calls.
pub(super) const STEPS: usize = 400_000;
pub(super) const CALL_DEPTH: usize = 24;
/// Values that wait on one another.
pub(super) const VALUE_DEPTH: usize = 300;
/// Nested statements and expressions, over all the calls in progress.
pub(super) const NESTING: usize = 3000;
pub(super) const ALTERNATIVES: usize = 64;
/// Conditions that one path through the code remembers.
pub(super) const ASSUMPTIONS: usize = 96;
pub(super) const TEXT_BYTES: usize = 64 << 10;
pub(super) const TEXT_PIECES: usize = 2048;
pub(super) const LIST_ITEMS: usize = 4096;
/// A longer list is looped over once, as a run.
pub(super) const UNROLLED_ITEMS: usize = 16;
/// A longer function is not entered only to decide a condition.
pub(super) const CONDITION_FUNCTION_BYTES: usize = 1500;
/// Steps spent on deciding one condition. Past them it stays open, and both arms are judged.
pub(super) const CONDITION_STEPS: usize = 300;
/// Steps spent in a function to see what it stores in a field, or passes to a constructor.
pub(super) const WRITER_STEPS: usize = 4000;
/// Steps that one statement may take before what it still needs is left unknown, and the same for a command's keys.
pub(super) const STATEMENT_STEPS: usize = 2500;
pub(super) const COMMAND_STEPS: usize = 40_000;
/// Steps spent on the results of one long function, over all of its calls. After them it gives an unknown.
pub(super) const FUNCTION_STEPS: usize = 6000;
/// After this many, transactions and tags are no longer followed into other functions.
pub(super) const FOLLOWED_STEPS: usize = 15_000;
/// Ways to join two texts that both have alternatives. Past them the second is unknown.
pub(super) const JOINED_ALTERNATIVES: usize = 32;
pub(super) const BASE_CLASSES: usize = 32;
/// Implementations of a method, constructions of a class, or writers of a field.
pub(super) const VARIANTS: usize = 4;
/// Constructions and field writers that are looked up while looking up another.
pub(super) const STATE_DEPTH: usize = 2;
pub(super) const CALLER_LEVELS: usize = 6;
/// Levels of callers that are searched for a cluster test alone.
pub(super) const GUARD_LEVELS: usize = 2;
pub(super) const CALLERS: usize = 64;
/// Callers evaluated for one function, over all levels.
pub(super) const CALLER_RUNS: usize = 256;
/// Steps spent on those callers.
pub(super) const CALLER_STEPS: usize = 30_000;
/// A name that more files mention is too common to search by, unless they also name its class or module.
pub(super) const MENTIONING_FILES: usize = 40;
/// An importer this small may do nothing but pass a client on, so its own importers count too.
pub(super) const GO_BETWEEN_BYTES: usize = 3000;
/// Rounds of following subclasses and re-exports away from the files that import a client.
pub(super) const ROOT_ROUNDS: usize = 3;
/// Rounds of following the names that hold a tag, towards the one-key commands that use it.
pub(super) const TAG_ROUNDS: usize = 3;
/// Where the files that import a client are no larger than this in all, every one-key command is evaluated.
pub(super) const SMALL_PROJECT_BYTES: usize = 500_000;
/// In a file this small that names Redis, any receiver may be a client.
pub(super) const SMALL_FILE_BYTES: usize = 30_000;
