//! A bar on stderr, once a run in a terminal has taken a second.

use std::sync::Once;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget};

const QUIET_START: Duration = Duration::from_secs(1);

pub(super) struct Progress {
    bar: ProgressBar,
    shown: Once,
}

impl Progress {
    pub(super) fn new() -> Self {
        Self { bar: ProgressBar::hidden(), shown: Once::new() }
    }

    pub(super) fn step(&self, total: usize) {
        self.bar.set_length(total as u64);
        self.bar.inc(1);
        if self.bar.elapsed() > QUIET_START {
            // This target draws nothing unless stderr is a terminal.
            self.shown.call_once(|| self.bar.set_draw_target(ProgressDrawTarget::stderr()));
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
