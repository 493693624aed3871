//! A name for a finding that survives moved lines and reformatting. Baselines store it, so it must never change.

use rustc_hash::FxHashMap;

use crate::finding::Finding;
use crate::workspace::Workspace;

/// Findings must be in source order: equal ones are numbered, so that a second copy of a fault is new.
pub(crate) fn add_fingerprints(workspace: &Workspace, findings: &mut [Finding]) {
    let mut seen = FxHashMap::<u64, u32>::default();
    for finding in findings {
        // Formatters change spaces, quotes, commas and parentheses.
        let code: String = workspace.text(finding.span).chars().filter(|c| c.is_alphanumeric()).collect();
        let identity =
            fnv(&[finding.rule, &workspace.file(finding.span.file).path, &finding.function, &code].join("\0"));
        let occurrence = seen.entry(identity).and_modify(|count| *count += 1).or_default();
        finding.fingerprint = format!("{:016x}", fnv(&format!("{identity:016x}{occurrence}")));
    }
}

/// FNV-1a, 64 bits.
fn fnv(text: &str) -> u64 {
    text.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3))
}
